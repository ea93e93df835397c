#include "nn/CodeGen/GPU/Ops.h"

#include "Dialect/Shape/DimSyntax.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nn::nngpu;

#include "nn/CodeGen/GPU/Enums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "nn/CodeGen/GPU/Attributes.cpp.inc"

#include "nn/CodeGen/GPU/Dialect.cpp.inc"

#define GET_OP_CLASSES
#include "nn/CodeGen/GPU/Ops.cpp.inc"

void NNGPUDialect::initialize() {
  addAttributes<BufferAttr>();
  addOperations<
#define GET_OP_LIST
#include "nn/CodeGen/GPU/Ops.cpp.inc"
      >();
}

LogicalResult ProgramOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto kernels = symbols.lookupNearestSymbolFrom<gpu::GPUModuleOp>(
      *this, getKernelsAttr());
  if (!kernels)
    return emitOpError() << getKernelsAttr() << " is not a gpu.module";
  for (Operation &op : getOps()) {
    if (isa<AxisOp, ElementOp>(op))
      continue;
    auto launch = dyn_cast<LaunchOp>(op);
    if (!launch)
      return op.emitOpError(
          "cannot be in a program, which holds only launches and their sizes");
    auto kernel =
        symbols.lookupSymbolIn<gpu::GPUFuncOp>(kernels, launch.getKernelAttr());
    if (!kernel ||
        kernel.getFunctionType().getNumInputs() != launch.getBuffers().size())
      return launch.emitOpError()
             << launch.getKernelAttr() << " is not a kernel of "
             << launch.getBuffers().size() << " arguments";
  }
  return success();
}

LogicalResult LaunchOp::verify() {
  if (isAlwaysAtMost(getGroups(), 0))
    return emitOpError("needs at least one group");
  for (const std::optional<Dims> &list : {getOffsets(), getBytes()})
    if (list && list->size() != getBuffers().size())
      return emitOpError() << "has " << getBuffers().size()
                           << " buffers, but a list of " << list->size();
  size_t constants =
      (*this)->getParentOfType<ProgramOp>().getConstants().size();
  for (auto buffer : getBuffers().getAsRange<BufferAttr>())
    if (buffer.getSpace() == BufferSpace::Constant &&
        buffer.getIndex() >= constants)
      return emitOpError() << "reads constant " << buffer.getIndex()
                           << ", but the program has " << constants;
  return success();
}
