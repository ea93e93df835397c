# The whole runtime as nnrt.dll, for compilers that cannot link mingw-w64's C++ objects.

set(header ${PROJECT_SOURCE_DIR}/include/nn/Runtime/runtime.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(READ ${header} text)
string(REGEX REPLACE "/\\*([^*]|\\*+[^*/])*\\*+/" "" text "${text}")
string(REGEX MATCHALL "nn_[a-z0-9_]+\\(" functions "${text}")
list(TRANSFORM functions REPLACE "\\(" "")
list(JOIN functions "\n" functions)
file(CONFIGURE OUTPUT nnrt.def CONTENT "EXPORTS\n${functions}\n")

add_library(nnrt-dll SHARED ${CMAKE_CURRENT_BINARY_DIR}/nnrt.def)
target_link_libraries(nnrt-dll PRIVATE nnrt)
set_target_properties(nnrt-dll PROPERTIES LINKER_LANGUAGE CXX EXPORT_NAME runtime-dll
  OUTPUT_NAME nnrt PREFIX "" IMPORT_PREFIX "" IMPORT_SUFFIX .lib)
