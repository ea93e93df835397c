# A toolchain file for the conda-forge packages that scripts/common.sh puts in
# NN_CONDA. What it builds runs with glibc 2.28 and later.

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES NN_CONDA)
set(CMAKE_C_COMPILER ${NN_CONDA}/bin/clang)
set(CMAKE_CXX_COMPILER ${NN_CONDA}/bin/clang++)
list(APPEND CMAKE_PREFIX_PATH ${NN_CONDA})
set(CMAKE_BUILD_RPATH ${NN_CONDA}/lib)
set(CMAKE_INSTALL_RPATH $ORIGIN/../libexec/nn-mlir)

# The compiler's own configuration would leave NN_CONDA in installed programs.
file(GLOB sysroot ${NN_CONDA}/*-conda-linux-gnu/sysroot)
foreach(language C CXX)
  set(CMAKE_${language}_FLAGS_INIT
    "--no-default-config --sysroot=\"${sysroot}\" -isystem \"${NN_CONDA}/include\" -pthread")
  set(CMAKE_${language}_STANDARD_LIBRARIES -ldl)
endforeach()
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-fuse-ld=lld -L\"${NN_CONDA}/lib\"")
endforeach()
