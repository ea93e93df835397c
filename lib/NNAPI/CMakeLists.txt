set(schema_folder ${NN_GENERATED_DIR}/nn/NNAPI)
add_custom_command(OUTPUT ${schema_folder}/Schema_generated.h
  COMMAND ${NN_FLATC} --cpp --scoped-enums -o ${schema_folder}
          ${CMAKE_CURRENT_SOURCE_DIR}/Graph/Schema.fbs
  DEPENDS Graph/Schema.fbs)

# The model, its rules and its file, which the importer links too.
add_library(NNAPIGraph STATIC
  ${schema_folder}/Schema_generated.h
  Graph/CheckOperation.cpp
  Graph/CheckQuantization.cpp
  Graph/Files.cpp
  Graph/FinishGraph.cpp
  Graph/Operand.cpp
  Graph/Signatures.cpp)
set_target_properties(NNAPIGraph PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(NNAPIGraph PRIVATE .)
target_include_directories(NNAPIGraph SYSTEM PRIVATE ${NN_GENERATED_DIR})

add_library(neuralnetworks SHARED
  Api.cpp
  Compilation.cpp
  Compiler.cpp
  Computation.cpp
  Device.cpp
  Event.cpp
  Execution.cpp
  Memory.cpp
  Model.cpp
  Plan.cpp)
target_include_directories(neuralnetworks PRIVATE . ..)
target_compile_definitions(neuralnetworks PRIVATE NN_VERSION="${PROJECT_VERSION}")
target_link_libraries(neuralnetworks PRIVATE NNAPIGraph nnrt)
# It is never unloaded, since the runtime's threads outlive its callers.
target_link_options(neuralnetworks PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:--no-undefined LINKER:--gc-sections LINKER:-z,nodelete)
add_dependencies(neuralnetworks nn-compile)

# No time is spent here, so -O1 only shortens the build.
foreach(target NNAPIGraph neuralnetworks)
  target_compile_options(${target} PRIVATE
    $<$<CONFIG:Release>:-O1> -Wno-missing-designated-field-initializers)
endforeach()
