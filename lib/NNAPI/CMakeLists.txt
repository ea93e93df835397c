add_library(neuralnetworks SHARED
  Api.cpp
  Compilation.cpp
  Computation.cpp
  Device.cpp
  Discovery.cpp
  Event.cpp
  Execution.cpp
  Memory.cpp
  Model.cpp
  PreparedModel.cpp
  Programs.cpp)
target_compile_definitions(neuralnetworks PRIVATE NN_VERSION="${PROJECT_VERSION}")
target_link_libraries(neuralnetworks PRIVATE NNFormats nnrt)
# It is never unloaded, since the runtime's threads outlive its callers.
target_link_options(neuralnetworks PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:--no-undefined LINKER:--gc-sections LINKER:-z,nodelete)
if(NN_BUILD_COMPILER)
  add_dependencies(neuralnetworks nn-compile)
endif()

# No time is spent here, so -O1 only shortens the build.
target_compile_options(neuralnetworks PRIVATE
  $<$<CONFIG:Release>:-O1> -Wno-missing-designated-field-initializers)
