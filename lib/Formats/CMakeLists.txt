# libneuralnetworks.so links this too, so it uses nothing of LLVM.

find_program(NN_FLATC flatc REQUIRED)
set(schema_folder ${NN_GENERATED_DIR}/nn/Formats/NNAPI)
add_custom_command(OUTPUT ${schema_folder}/Schema_generated.h
  COMMAND ${NN_FLATC} --cpp --scoped-enums -o ${schema_folder}
          ${CMAKE_CURRENT_SOURCE_DIR}/NNAPI/Schema.fbs
  DEPENDS NNAPI/Schema.fbs)

add_library(NNFormats STATIC
  ${schema_folder}/Schema_generated.h
  Driver/Question.cpp
  NNAPI/CheckOperation.cpp
  NNAPI/CheckQuantization.cpp
  NNAPI/DeviceQuery.cpp
  NNAPI/Files.cpp
  NNAPI/FinishGraph.cpp
  NNAPI/Operand.cpp
  NNAPI/Signatures.cpp)
set_target_properties(NNFormats PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(NNFormats SYSTEM PRIVATE ${NN_GENERATED_DIR})
# No time is spent here, so -O1 only shortens the build.
target_compile_options(NNFormats PRIVATE
  $<$<CONFIG:Release>:-O1> -Wno-missing-designated-field-initializers)
nn_check_layering(NNFormats)
