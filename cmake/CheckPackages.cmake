# pip cannot install what the build needs of the system, so this names all that
# is missing at once. Without dpkg it says nothing.

file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/debian-packages.txt needed)
if(NN_INSTALLED)
  set(needed clang-22 g++ lld-22)
endif()
if(Python_EXECUTABLE AND NOT EXISTS ${Python_INCLUDE_DIR}/Python.h)
  list(APPEND needed python3-dev)
endif()

set(missing)
foreach(package IN LISTS needed)
  execute_process(COMMAND dpkg-query -Wf "\${db:Status-Status}" ${package}
    OUTPUT_VARIABLE state RESULT_VARIABLE result ERROR_QUIET)
  if(result MATCHES "^[01]$" AND NOT state MATCHES "^installed")
    string(APPEND missing " ${package}")
  endif()
endforeach()
if(missing)
  message(FATAL_ERROR "System packages are missing. Install them with:\n"
    "  sudo apt-get install${missing}")
endif()
