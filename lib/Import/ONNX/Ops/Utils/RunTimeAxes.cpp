#include "RunTimeAxes.h"

#include "nn/Builders/Shapes.h"
#include "nn/Dialect/Shape/Symbols.h"

using namespace mlir;

namespace nn::onnx {

static Dim bindSymbol(GraphBuilder &b, Dim value,
                      Dim (*makeSymbol)(MLIRContext *)) {
  if (value.isStatic() || value.getSymbol())
    return value;
  Value tensor = b.sizes(b.getI64Type(), {}, {value});
  if (!tensor)
    return value;
  Dim symbol = makeSymbol(b.getContext());
  SizeOp::create(b, tensor, 0, symbol);
  return symbol;
}

Dim nameSize(GraphBuilder &b, Dim size) {
  return bindSymbol(b, size, makeSizeSymbol);
}

Dim bindSize(GraphBuilder &b, Value tensor) {
  if (b.hasFailed())
    return 0;
  if (std::optional<Dims> known = getKnownElements(tensor))
    return known->front();
  Dim size = makeSizeSymbol(b.getContext());
  SizeOp::create(b, tensor, 0, size);
  return size;
}

Dim requireSize(GraphBuilder &b, Dim value, const Twine &subject) {
  if (isAlwaysAtMost(0, value))
    return value;
  b.checkRange(value, 0, kMaxDimension, subject);
  // One that came from shapes must stay comparable with them.
  return value.dependsOnValues() ? nameSize(b, maxOf(value, 0)) : value;
}

FailureOr<Dims> readListOrAttribute(Node &node, size_t index, StringRef name) {
  if (node.input(index))
    return node.readList(index, ("the " + name).str());
  return Dims(node.getInts(name));
}

Dims spreadOverAxes(GraphBuilder &b, const Dims &axes, const Dims &values,
                    const Dims &defaults) {
  Dims result = defaults;
  for (auto [index, entry, otherwise] : llvm::enumerate(result, defaults)) {
    for (auto [axis, value] : llvm::zip(axes, values))
      entry += equalFlag(axis, index) * (value - otherwise);
    if (!axes.isStatic())
      entry = bindSymbol(b, entry, makeValueSymbol);
  }
  return result;
}

Dims flagAxes(GraphBuilder &b, const Dims &axes, int64_t rank) {
  Dims flags(rank, 0);
  for (auto [index, flag] : llvm::enumerate(flags)) {
    for (Dim axis : axes)
      flag += equalFlag(axis, index);
    flag = minOf(nameSize(b, flag), 1);
  }
  return flags;
}

Dim sizeIf(GraphBuilder &b, Dim flag, Dim size) {
  Dim chosen = 1 + flag * (size - 1);
  return flag.isStatic() ? chosen : nameSize(b, chosen);
}

Dims withoutAxes(GraphBuilder &b, const Dims &shape, const Dims &axes) {
  Dims result(shape.size() - axes.size(), 0);
  Dim position = 0;
  for (auto [size, flag] : llvm::zip(shape, flagAxes(b, axes, shape.size()))) {
    for (auto [index, kept] : llvm::enumerate(result))
      kept += (1 - flag) * equalFlag(position, index) * size;
    position = nameSize(b, position + 1 - flag);
  }
  if (!axes.isStatic())
    for (Dim &size : result)
      size = nameSize(b, size);
  return result;
}

Dims withUnitAxes(GraphBuilder &b, const Dims &shape, const Dims &axes) {
  Dims result;
  Dim position = 0;
  for (Dim flag : flagAxes(b, axes, shape.size() + axes.size())) {
    Dim next = 0;
    for (auto [index, size] : llvm::enumerate(shape))
      next += equalFlag(position, index) * size;
    result.push_back(sizeIf(b, 1 - flag, next));
    position = nameSize(b, position + 1 - flag);
  }
  return result;
}

Dims splitAround(GraphBuilder &b, const Dims &shape, Dim axis) {
  Dims parts(3, 1);
  for (auto [index, size] : llvm::enumerate(shape)) {
    parts[0] *= sizeIf(b, lessFlag(index, axis), size);
    parts[1] *= sizeIf(b, equalFlag(index, axis), size);
    parts[2] *= sizeIf(b, lessFlag(axis, index), size);
  }
  return parts;
}

} // namespace nn::onnx
