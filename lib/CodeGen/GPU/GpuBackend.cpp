#include "nn/CodeGen/GPU/GpuBackend.h"

#include "mlir/Pass/PassManager.h"
#include "nn/CodeGen/Passes.h"

using namespace mlir;
using namespace nn;

StringRef GpuBackend::checkOp(Operation *op) const {
  if (StringRef refusal = requireFixedShapes(op); !refusal.empty())
    return refusal;
  if (op->hasTrait<Serial>() || isa<SizesOp>(op))
    return "has no kernel for a serial op";
  for (Value tensor :
       llvm::concat<Value>(op->getOperands(), op->getResults())) {
    Type element = elementTypeOf(tensor);
    if (isa<ComplexType>(element) || (element.isFloat() && !element.isF32()))
      return "takes no real type but float32";
    // Its positions have 32 bits, with room for padding.
    int64_t count = countElements(shapeOf(tensor));
    if (count == 0 || count > (1 << 28))
      return "takes only tensors of 1 to 2^28 elements";
  }
  return {};
}

void GpuBackend::buildPipeline(OpPassManager &pm) const {
  pm.addPass(createGPUEmitKernels({getDriver().str()}));
}
