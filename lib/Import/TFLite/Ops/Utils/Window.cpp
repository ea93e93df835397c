#include "Window.h"

#include "nn/Builders/Windows.h"

using namespace mlir;

namespace nn::tflite {

FailureOr<Padding> Window::readCustomMode(Node &node, int32_t number) {
  if (number != 1 && number != 2)
    return node.error() << "padding " << number
                        << " is not supported (1, SAME, and 2, VALID, are)";
  return number == 1 ? Padding::SAME : Padding::VALID;
}

LogicalResult Window::check(Node &node) const {
  if (mode != Padding::SAME && mode != Padding::VALID)
    return node.error() << "padding " << static_cast<int>(mode)
                        << " is not supported (SAME and VALID are)";
  return failure(failed(node.checkAtLeast(size, "the window", 1)) ||
                 failed(node.checkAtLeast(strides, "strides", 1)) ||
                 failed(node.checkAtLeast(dilations, "dilations", 1)));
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

} // namespace nn::tflite
