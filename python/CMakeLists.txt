# The parts of the Python package that are built. Only pip comes here.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
find_package(nanobind REQUIRED CONFIG)

if(NN_INSTALLED)
  set(runtime nn-mlir::runtime)
  set(compiler nn-mlir::nn-compile)
  set(asker nn-mlir::nn-ask-driver)
else()
  set(runtime nnrt)
  set(compiler nn-compile)
  set(asker nn-ask-driver)
endif()

# With nanobind's own part in a package of its own, one build serves every Python.
nanobind_add_module(nn-python BACKEND_MODULE nanobind_backend NB_SUPPRESS_WARNINGS Binding.cpp)
set_target_properties(nn-python PROPERTIES OUTPUT_NAME _runtime INSTALL_RPATH "")
target_link_libraries(nn-python PRIVATE ${runtime})
target_link_options(nn-python PRIVATE LINKER:--exclude-libs,ALL)
if(NN_CONDA)
  target_link_options(nn-python PRIVATE -static-libstdc++)
endif()
add_dependencies(nn-python ${compiler})
install(TARGETS nn-python DESTINATION nn_mlir COMPONENT python)

if(NN_SHIPPED)
  # It goes into the environment's prefix, so the tools are on PATH, and CMake finds the rest.
  install(DIRECTORY ${NN_SHIPPED}/ DESTINATION ${SKBUILD_DATA_DIR} USE_SOURCE_PERMISSIONS
    COMPONENT python)
else()
  install(PROGRAMS $<TARGET_FILE:${compiler}> $<TARGET_FILE:${asker}>
    DESTINATION nn_mlir/bin COMPONENT python)
  install(DIRECTORY ${NN_INSTALLED}/libexec/nn-mlir DESTINATION nn_mlir/libexec OPTIONAL
    COMPONENT python)
endif()
