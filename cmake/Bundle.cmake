# With conda-forge's packages, what is installed needs only the system's C library.

# These load drivers or are loaded by other programs, so they share no C++ library with anyone.
foreach(target neuralnetworks nn-ask-driver nn-driver-host nn-run)
  target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--exclude-libs,libstdc++.a)
  set_target_properties(${target} PROPERTIES SKIP_BUILD_RPATH ON INSTALL_RPATH "")
endforeach()

# The other programs find their libraries in a folder of their own. It is not in lib,
# which `pip install --target` leaves out.
set(folder libexec/nn-mlir)
set_target_properties(NNCompiler PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS NNCompiler DESTINATION ${folder})
# Wheels hold no links, so each file takes the name that the loader looks for.
foreach(library flatbuffers gcc_s gtest protobuf-lite stdc++ z zstd)
  file(GLOB names ${NN_CONDA}/lib/lib${library}.so.*)
  list(GET names 0 name)
  file(REAL_PATH ${name} file)
  cmake_path(GET name FILENAME name)
  install(PROGRAMS ${file} DESTINATION ${folder} RENAME ${name})
endforeach()

# For building the runtime for other targets. Its install rules need the last few.
set(sources share/nn-mlir/runtime)
install(DIRECTORY cmake docs include javascript tools DESTINATION ${sources})
install(DIRECTORY lib/Formats lib/NNAPI lib/Runtime DESTINATION ${sources}/lib)
install(DIRECTORY examples DESTINATION ${sources} PATTERN __pycache__ EXCLUDE)
install(FILES CMakeLists.txt CMakePresets.json CHANGELOG.md LICENSE README.md
  DESTINATION ${sources})
