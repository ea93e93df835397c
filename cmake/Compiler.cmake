# How the parts that use LLVM and MLIR are built. The runtime uses none of this.

if(NN_CONDA)
  # GCC built conda-forge's MLIR. Linked statically, each type id is one symbol, and no
  # longer depends on how a compiler spells its name. The packages' CMake files
  # know only of linking LLVM's shared library.
  set(LLVM_INCLUDE_DIRS ${NN_CONDA}/include)
  set(MLIR_INCLUDE_DIRS ${NN_CONDA}/include)
  set(LLVM_TOOLS_BINARY_DIR ${NN_CONDA}/bin)
  file(GLOB llvm_libraries ${NN_CONDA}/lib/libMLIR*.a ${NN_CONDA}/lib/libLLVM*.a)
  list(APPEND llvm_libraries rt z zstd)
else()
  find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
  find_package(LLD REQUIRED CONFIG HINTS ${LLVM_LIBRARY_DIR}/cmake/lld)
  set(llvm_libraries MLIR LLVM)
endif()

set(NN_GENERATED_DIR ${PROJECT_BINARY_DIR}/include)

add_library(NNHeaders INTERFACE)
target_include_directories(NNHeaders SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} $<BUILD_INTERFACE:${NN_GENERATED_DIR}>)
target_link_libraries(NNHeaders INTERFACE ${llvm_libraries})

# What a pass plug-in may use. They are installed, and nn-opt exports them whole.
set(NN_DIALECT_LIBRARIES NNSupport NNDialect NNBuilders NNDevices)

add_library(NNCompilerFlags INTERFACE)
# The time goes into LLVM's own libraries, so -O1 here only shortens the build.
target_compile_options(NNCompilerFlags INTERFACE
  -fPIC -fno-semantic-interposition -fno-exceptions -Wno-unused-parameter $<$<CONFIG:Release>:-O1>
  "SHELL:-Xclang -fno-pch-timestamp")
target_link_libraries(NNCompilerFlags INTERFACE NNHeaders)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(NNPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(NNPrecompiled PRIVATE NNCompilerFlags)
target_precompile_headers(NNPrecompiled PRIVATE cmake/Precompiled.h)

add_custom_target(NNGenerated)
add_dependencies(NNPrecompiled NNGenerated)

# nn_tablegen(<file.td> <output> <flags>...), with paths relative to include/nn.
function(nn_tablegen source output)
  cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/include/nn OUTPUT_VARIABLE input)
  cmake_path(ABSOLUTE_PATH output BASE_DIRECTORY ${NN_GENERATED_DIR}/nn OUTPUT_VARIABLE result)
  cmake_path(GET result PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${result}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} ${input} ${includes}
            -I${PROJECT_SOURCE_DIR}/include --write-if-changed
            -o ${result} -d ${result}.d
    DEPENDS ${input}
    DEPFILE ${result}.d)
  string(MAKE_C_IDENTIFIER "NNGenerate_${output}" target)
  add_custom_target(${target} DEPENDS ${result})
  add_dependencies(NNGenerated ${target})
endfunction()

# nn_dialect(<folder>), for the dialect and the ops in that folder's Ops.td.
function(nn_dialect folder name)
  nn_tablegen(${folder}/Ops.td ${folder}/Dialect.h.inc -gen-dialect-decls -dialect=${name})
  nn_tablegen(${folder}/Ops.td ${folder}/Dialect.cpp.inc -gen-dialect-defs -dialect=${name})
  nn_tablegen(${folder}/Ops.td ${folder}/Ops.h.inc -gen-op-decls)
  nn_tablegen(${folder}/Ops.td ${folder}/Ops.cpp.inc -gen-op-defs)
endfunction()

function(nn_use_mlir target)
  target_link_libraries(${target} PUBLIC NNHeaders $<BUILD_INTERFACE:NNCompilerFlags> ${ARGN})
  target_precompile_headers(${target} REUSE_FROM NNPrecompiled)
  add_dependencies(${target} NNGenerated)
endfunction()

# nn_compiler_library(<name> <sources>... [LINK <libraries>...])
function(nn_compiler_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" LINK)
  if(NN_CONDA AND name STREQUAL NNCompiler)
    # The tools share one copy of LLVM.
    add_library(${name} SHARED ${ARG_UNPARSED_ARGUMENTS} NoManifests.cpp)
    target_link_options(${name} PRIVATE LINKER:-Bsymbolic-functions LINKER:--no-undefined)
  else()
    add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  endif()
  nn_use_mlir(${name} ${ARG_LINK})
  nn_check_layering(${name})
endfunction()

# nn_compiler_tool(<name> <sources>... [LINK <libraries>...])
function(nn_compiler_tool name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" LINK)
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  nn_use_mlir(${name} ${ARG_LINK})
  if(NOT NN_CONDA)
    set_target_properties(${name} PROPERTIES
      INSTALL_RPATH ${LLVM_LIBRARY_DIR} BUILD_WITH_INSTALL_RPATH ON)
  endif()
endfunction()
