# What find_package(nn-mlir) reads. It gives nn-mlir::runtime and nn_add_model.

include(${CMAKE_CURRENT_LIST_DIR}/Targets.cmake)
if(dialect IN_LIST nn-mlir_FIND_COMPONENTS)
  include(${CMAKE_CURRENT_LIST_DIR}/Dialect.cmake)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL "WASI")
  include(${CMAKE_CURRENT_LIST_DIR}/WebAssembly.cmake)
endif()

# nn_add_model(<target> MODEL <file> [NAME <symbol>] [DEVICES <file>|auto]
#              [OPTIONS <nn-compile's>...] [DEPENDS <file>...])
#
# Makes a library of the model, the header <symbol>.h and the runtime.
function(nn_add_model target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "MODEL;NAME;DEVICES" "OPTIONS;DEPENDS")
  if(NOT ARG_MODEL)
    message(FATAL_ERROR "nn_add_model(${target}) needs MODEL <file>")
  elseif(ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "nn_add_model(${target}) does not take '${ARG_UNPARSED_ARGUMENTS}': "
      "nn-compile's options go after OPTIONS")
  endif()
  if(NOT ARG_NAME)
    string(MAKE_C_IDENTIFIER ${target} ARG_NAME)
  endif()
  cmake_path(ABSOLUTE_PATH ARG_MODEL)
  if(ARG_DEVICES STREQUAL "auto")
    list(APPEND ARG_OPTIONS --devices auto)
    unset(ARG_DEVICES)
  elseif(ARG_DEVICES)
    cmake_path(ABSOLUTE_PATH ARG_DEVICES)
    list(APPEND ARG_OPTIONS --devices ${ARG_DEVICES})
  endif()
  if(CMAKE_CROSSCOMPILING)
    # This package is then the target's, and the compiler is the host's.
    find_program(NN_COMPILE nn-compile REQUIRED)
    set(compiler ${NN_COMPILE})
    if(NOT NN_TARGET)
      set(NN_TARGET ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
    endif()
    list(APPEND ARG_OPTIONS --target ${NN_TARGET})
    if(NN_CPU)
      list(APPEND ARG_OPTIONS --cpu ${NN_CPU})
    endif()
  else()
    set(compiler $<TARGET_FILE:nn-mlir::nn-compile>)
  endif()

  set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}.o)
  set(include ${CMAKE_CURRENT_BINARY_DIR}/${target}-include)
  file(MAKE_DIRECTORY ${include})
  add_custom_command(OUTPUT ${object} ${include}/${ARG_NAME}.h
    COMMAND ${compiler} ${ARG_MODEL} -o ${object} --name ${ARG_NAME}
            --header ${include}/${ARG_NAME}.h ${ARG_OPTIONS}
    DEPENDS ${compiler} ${ARG_MODEL} ${ARG_DEVICES} ${ARG_DEPENDS}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Compiling the model ${target}"
    VERBATIM)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  list(FILTER languages INCLUDE REGEX "^C(XX)?$")
  list(GET languages 0 language)
  add_library(${target} STATIC ${object} ${include}/${ARG_NAME}.h)
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE ${language})
  target_include_directories(${target} INTERFACE ${include})
  target_link_libraries(${target} INTERFACE nn-mlir::runtime)
endfunction()
