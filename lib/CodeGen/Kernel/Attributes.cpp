// Verifies the attributes in which the memory plan lies, since generated code
// trusts them.

#include "nn/CodeGen/Kernel/Ops.h"
#include "nn/Dialect/IR/Ops.h"

using namespace mlir;
using namespace nn;
using namespace nn::kernel;

static LogicalResult verifyPlace(KernelOp kernel, RegionOp region,
                                 uint64_t scratchBytes) {
  if (kernel.getBuffer())
    return success();
  std::optional<uint64_t> output = kernel.getOutput();
  if (!kernel.getOffset() || (output && *output >= region.getNumResults()))
    return kernel.emitOpError("has no place in its region's memory");
  Dim room = scratchBytes;
  if (output) {
    auto type = cast<RankedTensorType>(region.getResultTypes()[*output]);
    room = dimsOf(type).product() * getElementBytes(type.getElementType());
  }
  if (!SizeRules().atMost(countBytes(kernel) + *kernel.getOffset(), room))
    return kernel.emitOpError()
           << "does not fit in the " << room.str() << " bytes that it lies in";
  return success();
}

static LogicalResult verifyPlan(Operation *op, Attribute value) {
  auto region = dyn_cast<RegionOp>(op);
  auto bytes = dyn_cast<IntegerAttr>(value);
  if (!region || !bytes || !bytes.getType().isSignlessInteger(64) ||
      bytes.getInt() < 0)
    return op->emitOpError()
           << "cannot have " << value << " as its scratch size";
  WalkResult walk = op->walk([&](Operation *member) -> WalkResult {
    if (isa<ControlFlowOp>(member) && !member->hasAttr(kAllocationsAttr))
      return member->emitOpError("has no place in its region's memory");
    auto kernel = dyn_cast<KernelOp>(member);
    return kernel ? verifyPlace(kernel, region, bytes.getInt()) : success();
  });
  return failure(walk.wasInterrupted());
}

static LogicalResult verifyRows(Operation *op, Attribute value) {
  auto getRows = [](Operation *member) {
    auto kernel = dyn_cast_if_present<KernelOp>(member);
    return kernel && !kernel.getBody().empty() && kernel->hasAttr(kRowsAttr)
               ? getRowShape(kernel)
               : std::nullopt;
  };
  if (isa<IntegerAttr>(value) && getRows(op) &&
      (!sharesRowsWithNext(op) || getRows(op->getNextNode()) == getRows(op)))
    return success();
  return op->emitOpError("cannot take turns at its rows");
}

template <typename Array>
static LogicalResult verifyLength(Operation *op, NamedAttribute attribute,
                                  int64_t length) {
  if (auto array = dyn_cast<Array>(attribute.getValue());
      array && array.size() == length)
    return success();
  return op->emitOpError() << "needs " << length << " entries in "
                           << attribute.getName();
}

LogicalResult
KernelDialect::verifyOperationAttribute(Operation *op,
                                        NamedAttribute attribute) {
  StringRef name = attribute.getName();
  if (name == kScratchBytesAttr)
    return verifyPlan(op, attribute.getValue());
  if (name == kRowsAttr)
    return verifyRows(op, attribute.getValue());
  if (name == kInPlaceAttr)
    return verifyLength<DenseBoolArrayAttr>(op, attribute,
                                            op->getNumOperands());
  if (name == kAllocationsAttr)
    return verifyLength<DenseI64ArrayAttr>(op, attribute, op->getNumResults());
  return op->emitOpError() << "has the unknown attribute "
                           << attribute.getName();
}
