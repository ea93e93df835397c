# The NNAPI library, without the compiler beside it.

# The machine's own headers serve any target, but must not bring their neighbours along.
set(NN_GENERATED_DIR ${PROJECT_BINARY_DIR}/include)
find_path(NN_FLATBUFFERS flatbuffers/flatbuffers.h PATHS /usr/include
  NO_CMAKE_FIND_ROOT_PATH REQUIRED)
file(COPY ${NN_FLATBUFFERS}/flatbuffers DESTINATION ${NN_GENERATED_DIR})

add_subdirectory(lib/Formats)
add_subdirectory(lib/NNAPI)
# By the system's name, the loader would give an app the system's library.
set_target_properties(neuralnetworks PROPERTIES OUTPUT_NAME nn_neuralnetworks)
