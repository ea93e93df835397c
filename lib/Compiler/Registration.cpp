#include "nn/Compiler/Registration.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/Passes.h"
#include "nn/Dialect/Ops.h"

using namespace mlir;

void nn::registerDialects(DialectRegistry &registry) {
  registry.insert<NNDialect, func::FuncDialect>();
}

void nn::registerPasses() {
  registerCanonicalizerPass();
  registerCSEPass();
}
