#include "Window.h"

using namespace mlir;

namespace nn::onnx {

FailureOr<Shape> readPerAxis(Node &node, StringRef name, int64_t count,
                             int64_t least) {
  Shape values = node.getInts(name);
  if (values.empty())
    values.assign(count, least);
  if (std::ssize(values) != count)
    return node.error() << "needs " << count << " values in '" << name
                        << "', not " << formatList(values);
  if (node.hasFailed() || failed(node.checkAtLeast(values, name, least)))
    return failure();
  return values;
}

Value withStatedKernel(Node &node, Value filter) {
  Shape kernel = node.getInts("kernel_shape");
  return kernel.empty()
             ? filter
             : node.withShape(filter, "the filter, by kernel_shape,",
                              dimsOf(filter).takeFront(2).join(kernel));
}

FailureOr<Window> Window::read(Node &node, const Dims &image,
                               const Dims &kernel) {
  int64_t rank = std::ssize(image);
  FailureOr<Shape> strides = readPerAxis(node, "strides", rank, 1);
  FailureOr<Shape> dilations = readPerAxis(node, "dilations", rank, 1);
  FailureOr<Shape> pads = readPerAxis(node, "pads", 2 * rank, 0);
  StringRef mode = node.getChoice(
      "auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID", ""});
  if (node.hasFailed())
    return failure();
  Dims amounts = mode == "VALID" ? Dims(2 * rank, 0) : Dims(*pads);
  Window window{
      image,    kernel,     amounts.takeFront(rank), amounts.takeBack(rank),
      *strides, *dilations, mode.starts_with("SAME")};
  for (int64_t axis = 0; window.isSame && axis < rank; ++axis) {
    int64_t stride = window.strides[axis];
    Dim total = (ceilDiv(image[axis], stride) - 1) * stride +
                window.getExtent(axis) - image[axis];
    total = maxOf(total, 0);
    window.before[axis] =
        mode == "SAME_UPPER" ? floorDiv(total, 2) : ceilDiv(total, 2);
    window.after[axis] = total - window.before[axis];
  }
  return window;
}

Dims Window::getOutput() const {
  Dims output;
  for (auto [axis, size, stride] : llvm::enumerate(image, strides))
    output.push_back(
        isSame ? ceilDiv(size, stride)
               : floorDiv(size + before[axis] + after[axis] - getExtent(axis),
                          stride) +
                     1);
  return output;
}

Expr Window::locateTaps(GraphBuilder &b, int64_t axis) const {
  Dim outputs = getOutput()[axis];
  b.checkRange(outputs, 1, kMaxDimension, "the number of windows that fit");
  Expr starts =
      Expr(b, b.iota(outputs, 0, 2)) * Dim(strides[axis]) - before[axis];
  return starts + Expr(b, b.iota(kernel[axis], 1, 2)) * Dim(dilations[axis]);
}

SmallVector<Value> Window::locateAllTaps(GraphBuilder &b) const {
  SmallVector<Value> positions;
  for (auto [axis, outputs] : llvm::enumerate(getOutput())) {
    Dims shape(2 * getRank(), 1);
    shape[axis] = outputs;
    shape[getRank() + axis] = kernel[axis];
    positions.push_back(locateTaps(b, axis).reshape(shape));
  }
  return positions;
}

Value Window::applyPadding(GraphBuilder &b, Value tensor, Value filler) {
  Dims none(getRank(), 0);
  if (before == none && after == none)
    return tensor;
  tensor = b.make<PadOp>(tensor, filler, PadMode::Constant,
                         Dims{0}.join(before).join({0}),
                         Dims{0}.join(after).join({0}));
  for (auto [size, low, high] : llvm::zip(image, before, after))
    size += low + high;
  before = after = none;
  isSame = false;
  return tensor;
}

Window Window::withUnitAxis() const {
  return {Dims{1}.join(image),
          Dims{1}.join(kernel),
          Dims{0}.join(before),
          Dims{0}.join(after),
          Dims{1}.join(strides).getStatic(),
          Dims{1}.join(dilations).getStatic(),
          isSame};
}

Window Window::withoutFirstAxis() const {
  return {image.dropFront(),
          kernel.dropFront(),
          before.dropFront(),
          after.dropFront(),
          Shape(ArrayRef(strides).drop_front()),
          Shape(ArrayRef(dilations).drop_front()),
          isSame};
}

} // namespace nn::onnx
