# The manual's pages that TableGen writes.

function(nn_reference page source)
  nn_tablegen(${source} ${PROJECT_BINARY_DIR}/docs/${page} ${ARGN})
  install(FILES ${PROJECT_BINARY_DIR}/docs/${page} DESTINATION share/doc/nn-mlir/docs)
endfunction()

nn_reference(dialect.md Dialect/IR/Ops.td -gen-dialect-doc -dialect=nn)
nn_reference(graph-passes.md Transforms/Passes.td -gen-pass-doc)
nn_reference(code-passes.md CodeGen/Passes.td -gen-pass-doc)
