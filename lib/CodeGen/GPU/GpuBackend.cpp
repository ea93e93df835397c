#include "nn/CodeGen/GPU/GpuBackend.h"

#include "mlir/Pass/PassManager.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Runtime/gpu_program.h"

using namespace mlir;
using namespace nn;

StringRef GpuBackend::checkOp(Operation *op) const {
  if (op->hasTrait<Serial>())
    return "has no kernel for a serial op";
  for (Value tensor :
       llvm::concat<Value>(op->getOperands(), op->getResults())) {
    Type element = elementTypeOf(tensor);
    if (isa<ComplexType>(element) || (element.isFloat() && !element.isF32()))
      return "takes no real type but float32";
    // The driver checks dynamic sizes.
    Dim count = dimsOf(tensor).product();
    if (count == 0 || count.getStatic() > NN_GPU_MAX_ELEMENTS)
      return "takes only tensors of 1 to 2^28 elements";
  }
  return {};
}

void GpuBackend::buildPipelineFor(StringRef precision,
                                  OpPassManager &pm) const {
  // Few GPUs have instructions for bfloat16, so it leaves their weights whole.
  pm.addPass(createGPUEmitKernels(
      {getDriver().str(), precision == "float16" ? "float16" : "float32"}));
}
