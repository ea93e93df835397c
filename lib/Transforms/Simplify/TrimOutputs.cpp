#include "Ports.h"

#include "nn/Dialect/IR/Entries.h"
#include "nn/Dialect/Utils/GraphBuilder.h"
#include "nn/Dialect/Utils/Quantization.h"
#include "nn/Transforms/Passes.h"

namespace nn {
#define GEN_PASS_DEF_TRIMOUTPUTS
#include "nn/Transforms/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;

/// Little is gained further up, since attention soon needs every position.
constexpr int kMaxHoistedOps = 8;

/// The last of the positions, or none if there are none.
static Value takeLast(GraphBuilder &b, Value tensor, int opsLeft) {
  Dims shape = dimsOf(tensor), starts(shape.size(), 0);
  if (shape.size() < 2 || shape.end()[-2] == 1)
    return tensor;
  Dim positions = shape.end()[-2];
  shape.end()[-2] = minOf(positions, 1);
  starts.end()[-2] = positions - shape.end()[-2];

  Operation *op = tensor.getDefiningOp();
  if (opsLeft == 0 || !op || !op->hasOneUse() ||
      !(isa<MatMulOp>(op) || op->hasTrait<Elementwise>()) ||
      isQuantized(elementTypeOf(tensor)))
    return b.slice(tensor, starts, shape);
  SmallVector<Value> operands(op->getOperands());
  for (Value &operand : MutableArrayRef(operands).take_front(
           isa<MatMulOp>(op) ? 1 : operands.size()))
    operand = takeLast(b, operand, opsLeft - 1);
  if (b.hasFailed())
    return {};
  return clone(b, op, getTensorType(shape, elementTypeOf(tensor)), operands)
      ->getResult(0);
}

namespace {
struct TrimOutputs : nn::impl::TrimOutputsBase<TrimOutputs> {
  using Base::Base;
  using Change = function_ref<LogicalResult(func::FuncOp, unsigned)>;

  LogicalResult forEachMatch(StringRef flag, ArrayRef<std::string> patterns,
                             Change change) {
    for (const std::string &pattern : patterns) {
      bool isKnown = false;
      for (auto entry : findEntries<func::FuncOp>(getOperation())) {
        for (unsigned output = entry.getNumResults(); output-- > 0;) {
          if (!matchPort(pattern, entry.getResultAttrDict(output)))
            continue;
          isKnown = true;
          if (failed(change(entry, output)))
            return failure();
        }
      }
      if (!isKnown)
        return emitError(getOperation().getLoc())
               << flag << " names '" << pattern
               << "', which is no output of the model";
    }
    return success();
  }

  void runOnOperation() override {
    auto erase = [](func::FuncOp entry, unsigned output) {
      entry.front().back().eraseOperand(output);
      return entry.eraseResult(output);
    };
    auto cut = [](func::FuncOp entry, unsigned output) -> LogicalResult {
      OpOperand &result = entry.front().back().getOpOperand(output);
      if (rankOf(result.get()) < 2)
        return emitError(entry.getLoc())
               << "--last-position needs an output of at least two axes, not "
               << formatList(dimsOf(result.get()));
      GraphBuilder b(result.getOwner());
      Value last = takeLast(b, result.get(), kMaxHoistedOps);
      if (!last)
        return failure();
      result.set(last);
      entry.removeResultAttr(output, b.getStringAttr(kDimNamesAttr));
      updateType(entry);
      return success();
    };
    if (failed(forEachMatch("--drop-output", drop, erase)) ||
        failed(forEachMatch("--last-position", lastPosition, cut)))
      signalPassFailure();
  }
};
} // namespace
