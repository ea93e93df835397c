# Each folder is a library that names those it may use. Programs link libnnrt.a,
# which holds the objects of them all.
#
# The core is all that a model needs on the CPU. It has no exceptions, needs no C++
# library, and is all that a target without an operating system builds.

if(CMAKE_SYSTEM_NAME STREQUAL Generic)
  add_compile_definitions(NN_BARE_METAL)
  # There a uint32_t is a long, and newlib has PRIu64 only after this header.
  add_compile_options(-Wno-format "SHELL:-include sys/types.h")
endif()

set(core_options -fno-exceptions -fno-rtti $<IF:$<CXX_COMPILER_ID:GNU>,-Os,-Oz>)
# These tables would be a quarter of the core. Windows cannot do without them.
if(NOT WIN32)
  list(APPEND core_options -fno-asynchronous-unwind-tables -fno-unwind-tables)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  list(APPEND core_options -fno-plt -fno-jump-tables)
endif()

function(nn_runtime_objects name)
  add_library(${name} STATIC ${ARGN})
  set_target_properties(${name} PROPERTIES
    POSITION_INDEPENDENT_CODE "${NN_HOSTED}" ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(${name} PRIVATE -ffunction-sections -fdata-sections)
endfunction()

# nn_runtime_sources(<name> [<sources>...] [CORE <sources>...])
function(nn_runtime_sources name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" CORE)
  if(NN_HOSTED)
    target_sources(${name} PRIVATE ${ARG_UNPARSED_ARGUMENTS})
  endif()
  target_sources(${name} PRIVATE ${ARG_CORE})
  if(NOT NN_HOSTED)
    target_compile_options(${name} PRIVATE ${core_options})
  elseif(NOT CMAKE_UNITY_BUILD)
    set_property(SOURCE ${ARG_CORE} TARGET_DIRECTORY ${name} PROPERTY COMPILE_OPTIONS ${core_options})
  endif()
endfunction()

# nn_runtime_library(<name> [<sources>...] [CORE <sources>...] [LINK <libraries>...])
function(nn_runtime_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" LINK)
  nn_runtime_objects(${name})
  nn_runtime_sources(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  nn_check_layering(${name})
  target_sources(nnrt PRIVATE $<TARGET_OBJECTS:${name}>)
  set_property(TARGET nnrt APPEND PROPERTY NN_LIBRARIES ${name})
endfunction()

add_library(nnrt STATIC)
target_link_libraries(nnrt INTERFACE $<INSTALL_INTERFACE:m>)

add_subdirectory(Support)
add_subdirectory(Platform)
add_subdirectory(Model)
add_subdirectory(Device)
add_subdirectory(Execution)
add_subdirectory(Api)
if(NOT NN_HOSTED)
  return()
endif()
add_subdirectory(Cache)
add_subdirectory(Isolation)
add_subdirectory(Drivers)

target_sources(nnrt PRIVATE WithDrivers.cpp)
set_target_properties(nnrt PROPERTIES POSITION_INDEPENDENT_CODE ON)
# The archive adds the image of nn-driver-host, which is made of the same objects. A
# phone would not start it.
if(NOT NN_PLATFORM STREQUAL Android AND NOT IOS)
  set(host ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/nn-driver-host${CMAKE_EXECUTABLE_SUFFIX})
  add_dependencies(nnrt nn-driver-host)
  set_source_files_properties(WithDrivers.cpp PROPERTIES
    COMPILE_DEFINITIONS NN_HOST_PROGRAM="${host}" OBJECT_DEPENDS ${host})
endif()
# A C program's linker would not add it. Only devices need it.
if(APPLE OR ANDROID)
  target_link_libraries(nnrt INTERFACE $<INSTALL_INTERFACE:c++>)
else()
  target_link_libraries(nnrt INTERFACE $<INSTALL_INTERFACE:stdc++>)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Before glibc 2.34 they were apart from the C library.
  target_link_libraries(nnrt INTERFACE $<INSTALL_INTERFACE:pthread> $<INSTALL_INTERFACE:dl>)
endif()

if(WIN32)
  include(Dll.cmake)
endif()
