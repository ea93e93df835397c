# What `cmake --install` and CPack hold. The tools find each other in one folder,
# and the NNAPI library finds them in ../bin, so the layout is fixed.

include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_BINDIR bin)
set(CMAKE_INSTALL_LIBDIR lib)
set(package_folder lib/cmake/nn-mlir)

set(exported nnrt)
if(TARGET nn-run)
  list(APPEND exported nn-driver-host nn-run)
elseif(CMAKE_SYSTEM_NAME STREQUAL "WASI")
  install(FILES cmake/WebAssembly.cmake DESTINATION ${package_folder})
  install(DIRECTORY javascript DESTINATION share/nn-mlir)
endif()
if(TARGET nnrt-dll)
  list(APPEND exported nnrt-dll)
endif()
if(TARGET neuralnetworks)
  list(APPEND exported neuralnetworks)
  install(FILES include/nn/NNAPI/NeuralNetworks.h include/nn/NNAPI/hooks.h
    DESTINATION include/nn/NNAPI)
endif()
if(NN_BUILD_COMPILER)
  list(APPEND exported nn-ask-driver nn-compile)
  install(TARGETS nn-calibrate nn-opt nn-translate)
endif()

if(NN_BUILD_COMPILER AND NN_CONDA)
  include(${CMAKE_CURRENT_LIST_DIR}/Bundle.cmake)
elseif(NN_BUILD_COMPILER)
  set_target_properties(NNHeaders PROPERTIES EXPORT_NAME headers)
  foreach(library IN LISTS NN_DIALECT_LIBRARIES)
    string(REGEX REPLACE "^NN" "" folder ${library})
    string(TOLOWER ${folder} name)
    set_target_properties(${library} PROPERTIES EXPORT_NAME ${name})
    install(DIRECTORY include/nn/${folder} DESTINATION include/nn)
  endforeach()
  install(DIRECTORY ${NN_GENERATED_DIR}/nn/Dialect/IR DESTINATION include/nn/Dialect
    FILES_MATCHING PATTERN *.inc)
  install(TARGETS NNHeaders ${NN_DIALECT_LIBRARIES} EXPORT nn-mlir-dialect
    INCLUDES DESTINATION include)
  install(EXPORT nn-mlir-dialect NAMESPACE nn-mlir:: FILE DialectTargets.cmake
    DESTINATION ${package_folder})
  install(FILES cmake/Dialect.cmake DESTINATION ${package_folder})
endif()

set_target_properties(nnrt PROPERTIES EXPORT_NAME runtime)
install(TARGETS ${exported} EXPORT nn-mlir INCLUDES DESTINATION include)
install(EXPORT nn-mlir NAMESPACE nn-mlir:: FILE Targets.cmake DESTINATION ${package_folder})
# The folders inside hold C++ headers for this project's own clients of the runtime.
install(DIRECTORY include/nn/Runtime DESTINATION include/nn COMPONENT headers
  REGEX "/nn/Runtime/[^./]+$" EXCLUDE)

# Later runtimes run earlier objects and programs, so any newer version will do.
write_basic_package_version_file(nn-mlir-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/nn-mlir-config.cmake ${PROJECT_BINARY_DIR}/nn-mlir-config-version.cmake
  DESTINATION ${package_folder})
configure_file(cmake/nn-mlir.pc.in nn-mlir.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/nn-mlir.pc DESTINATION lib/pkgconfig)

install(DIRECTORY examples/devices DESTINATION share/nn-mlir)
install(DIRECTORY docs DESTINATION share/doc/nn-mlir)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/nn-mlir)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The nn-mlir project")
set(CPACK_PACKAGE_DESCRIPTION
  "Compiles TFLite and ONNX models into objects for a small C runtime.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps finds libLLVM through a link in llvm-22-dev, and so misses its package.
# The other is for programs that link the runtime.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libllvm22, libstdc++-12-dev | libstdc++-dev")
include(CPack)
