# The parts of the Python package that are built. Only pip comes here.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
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

nanobind_add_module(nn-python NB_SUPPRESS_WARNINGS Binding.cpp)
set_target_properties(nn-python PROPERTIES OUTPUT_NAME _runtime)
target_link_libraries(nn-python PRIVATE ${runtime})
target_link_options(nn-python PRIVATE LINKER:--exclude-libs,ALL)
add_dependencies(nn-python ${compiler})

install(TARGETS nn-python DESTINATION nn_mlir COMPONENT python)
install(PROGRAMS $<TARGET_FILE:${compiler}> $<TARGET_FILE:${asker}>
  DESTINATION nn_mlir/bin COMPONENT python)
