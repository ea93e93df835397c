# A tool links all libraries, and so would hide one that uses another without
# saying so. Each is therefore also linked whole, with only what it declares.

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Empty.c CONTENT "int main(void) {}\n")

function(nn_check_layering library)
  if(NOT NN_BUILD_TESTS OR SKBUILD OR NN_CONDA OR NOT NN_HOSTED OR IOS)
    return()
  endif()
  add_executable(${library}-alone ${PROJECT_BINARY_DIR}/Empty.c $<TARGET_OBJECTS:${library}>)
  target_link_libraries(${library}-alone PRIVATE ${library})
  set_target_properties(${library}-alone PROPERTIES
    LINKER_LANGUAGE CXX RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/layering)
endfunction()
