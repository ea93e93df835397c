// How a node reads and checks sizes that may be known only at run time.

#include "Node.h"

#include "nn/Builders/Movement.h"
#include "nn/Dialect/Shape/SizeRules.h"
#include "nn/Dialect/Shape/Symbols.h"
#include "nn/Dialect/Utils/Quantization.h"

using namespace mlir;

namespace nn::tflite {

/// Sees through the packing of a list and the adding of a constant. So the
/// converter's `concat(x[:i], item, x[i + 1:])` has only one unknown in it.
static Dim readEntry(Node &node, Value list, int64_t index) {
  Operation *op = list.getDefiningOp();
  if (op && llvm::all_of(op->getOperands(), [](Value operand) {
        return typeOf(operand).hasStaticShape();
      })) {
    auto concat = dyn_cast<ConcatOp>(op);
    if (isa<ReshapeOp>(op) || (concat && concat.getAxis() == 0)) {
      for (Value part : op->getOperands()) {
        if (index < typeOf(part).getNumElements())
          return readEntry(node, part, index);
        index -= typeOf(part).getNumElements();
      }
    }
    auto sum = dyn_cast<AddOp>(op);
    if (sum && sum.getActivation() == Activation::None &&
        elementTypeOf(list).isSignlessInteger(32)) {
      std::optional<Dims> term = getKnownElements(op->getOperand(1));
      if (term && term->size() == 1)
        return readEntry(node, op->getOperand(0), index) + term->front();
    }
  }
  FailureOr<Dims> entries = node.readDims(list);
  return succeeded(entries) ? (*entries)[index] : Dim();
}

FailureOr<Dims> Node::getDims(size_t index, StringRef role) {
  Value list = input(index);
  if (!elementTypeOf(list).isInteger())
    return error() << role << " must hold integers";
  if (mlir::failed(checkStatic(list, role)))
    return failure();
  int64_t count = typeOf(list).getNumElements();
  if (getKnownElements(list) || count > 2 * kMaxRank)
    return readDims(list);
  return Dims(llvm::map_to_vector(llvm::seq(count), [&](int64_t entry) {
    return readEntry(*this, list, entry);
  }));
}

FailureOr<Dims> Node::getDims(size_t index, StringRef role, int64_t count) {
  FailureOr<Dims> values = getDims(index, role);
  if (succeeded(values) && mlir::failed(checkLength(*values, role, count)))
    return failure();
  return values;
}

LogicalResult Node::checkStatic(Value tensor, StringRef role) {
  if (typeOf(tensor).hasStaticShape())
    return success();
  return error() << role << " must have a static shape, not "
                 << formatList(dimsOf(tensor))
                 << "; fix the sizes that it depends on with --input-shape";
}

LogicalResult Node::requireAtMost(const Dims &lesser, const Dims &greater,
                                  const Twine &message) {
  SizeRules rules;
  if (!llvm::equal(lesser, greater,
                   [&](Dim x, Dim y) { return rules.atMost(x, y); }))
    return error() << message;
  if (!rules.pending.empty()) {
    Value slack = sizes(getI64Type(), std::ssize(rules.pending), rules.pending);
    check(compare(slack, Comparison::GreaterEqual, like(slack, 0)), message);
  }
  return failure(hasFailed());
}

LogicalResult Node::requireEqual(const Dims &first, const Dims &second,
                                 const Twine &message) {
  if (first.size() != second.size())
    return error() << message;
  return requireAtMost(first.join(second), second.join(first), message);
}

LogicalResult Node::requireSizes(const Dims &values, StringRef role) {
  return requireAtMost(Dims(values.size(), 0), values,
                       role + " " + formatList(values) + " must be at least 0");
}

LogicalResult Node::checkShape(Value tensor, StringRef role,
                               const Dims &shape) {
  return requireEqual(dimsOf(tensor), shape,
                      role + " must have shape " + formatList(shape) +
                          ", not " + formatList(dimsOf(tensor)));
}

Value Node::fixAxis(size_t index, int64_t axis, std::optional<int64_t> usual) {
  Dims shape = dimsOf(input(index));
  if (shape[axis].isStatic())
    return input(index);
  Shape stored = toList(getStoredInput(index).shape());
  std::optional size = stored.size() == shape.size() ? stored[axis] : usual;
  if (!size) {
    error() << "axis " << axis << " of input " << index
            << " must have a static size; fix it with --input-shape";
    return {};
  }
  checkRange(shape[axis], *size, *size,
             "the size of axis " + Twine(axis) + " of input " + Twine(index));
  shape[axis] = *size;
  Value source = getQuantizedSource(input(index));
  return inputs[index] =
             dequantize(*this, reshape(source ? source : input(index), shape));
}

LogicalResult Node::checkPoints(Value points, const Dims &shape) {
  int64_t last = rankOf(points) - 1;
  for (int64_t axis : llvm::seq(shapeOf(points)[last]))
    checkRange(sliceAxis(*this, points, last, axis, 1), 0, shape[axis] - 1,
               "an index on axis " + Twine(axis));
  return failure(hasFailed());
}

} // namespace nn::tflite
