# Each folder is a library that names those it may use. Programs link libnnrt.a,
# which holds the objects of them all.

function(nn_runtime_objects name)
  add_library(${name} STATIC ${ARGN})
  set_target_properties(${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(${name} PRIVATE -ffunction-sections -fdata-sections)
endfunction()

# nn_runtime_library(<name> <sources>... [LINK <libraries>...])
function(nn_runtime_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" LINK)
  nn_runtime_objects(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  nn_check_layering(${name})
  target_sources(nnrt PRIVATE $<TARGET_OBJECTS:${name}>)
  set_property(TARGET nnrt APPEND PROPERTY NN_LIBRARIES ${name})
endfunction()

# The archive adds the image of nn-driver-host, which is made of the same objects.
set(host ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/nn-driver-host)
add_library(nnrt STATIC WithDrivers.cpp)
add_dependencies(nnrt nn-driver-host)
target_compile_definitions(nnrt PRIVATE NN_HOST_PROGRAM="${host}")
set_target_properties(nnrt PROPERTIES POSITION_INDEPENDENT_CODE ON)
set_source_files_properties(WithDrivers.cpp PROPERTIES
  OBJECT_DEPENDS ${host} SKIP_UNITY_BUILD_INCLUSION ON)
# A C program's linker would not add these.
target_link_libraries(nnrt INTERFACE $<INSTALL_INTERFACE:stdc++> $<INSTALL_INTERFACE:m>)

add_subdirectory(Support)
add_subdirectory(Platform)
add_subdirectory(Model)
add_subdirectory(Device)
add_subdirectory(Cache)
add_subdirectory(Isolation)
add_subdirectory(Drivers)
add_subdirectory(Execution)
add_subdirectory(Api)
