#include "Window.h"

using namespace mlir;

namespace nn::tflite {

LogicalResult Window::check(Node &node) const {
  if (mode != Padding::SAME && mode != Padding::VALID)
    return node.error() << "padding " << static_cast<int>(mode)
                        << " is not supported (SAME and VALID are)";
  return failure(failed(node.checkAtLeast(size, "the window", 1)) ||
                 failed(node.checkAtLeast(strides, "strides", 1)) ||
                 failed(node.checkAtLeast(dilations, "dilations", 1)));
}

static Dims getSameMargins(Dim length, int64_t extent, int64_t stride) {
  // Where the margin in front is the same for all lengths, the widest one
  // behind serves them all, as it adds no window.
  int64_t least = std::max<int64_t>(extent - stride, 0), most = extent - 1;
  if (!length.isStatic() && least / 2 == most / 2)
    return {most / 2, most - most / 2};
  Dim total = (ceilDiv(length, stride) - 1) * stride + extent - length;
  if (extent < stride)
    total = maxOf(total, 0);
  return {floorDiv(total, 2), total - floorDiv(total, 2)};
}

FailureOr<Dims> Window::getMargins(Node &node, const Dims &image) const {
  if (failed(check(node)))
    return failure();
  if (mode == Padding::VALID)
    return Dims(4, 0);
  Dims margins;
  for (int axis : {0, 1})
    margins.append(getSameMargins(image[axis + 1],
                                  (size[axis] - 1) * dilations[axis] + 1,
                                  strides[axis]));
  return margins;
}

FailureOr<Shape> Window::getPadding(Node &node, ArrayRef<int64_t> image) const {
  FailureOr<Dims> margins = getMargins(node, image);
  if (failed(margins))
    return failure();
  return margins->getStatic();
}

Shape padIfDynamic(Node &node, Value &image, const Dims &margins,
                   Value filler) {
  if (margins.isStatic())
    return margins.getStatic();
  image = node.make<PadOp>(image, filler, PadMode::Constant,
                           Dims{0, margins[0], margins[2], 0},
                           Dims{0, margins[1], margins[3], 0});
  return Shape(4, 0);
}

} // namespace nn::tflite
