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

FailureOr<Shape> Window::getPadding(Node &node, ArrayRef<int64_t> image) const {
  if (failed(check(node)))
    return failure();
  if (mode == Padding::VALID)
    return Shape(4, 0);
  Shape padding;
  for (int axis : {0, 1}) {
    int64_t length = image[axis + 1];
    int64_t positions = llvm::divideCeilSigned(length, strides[axis]);
    int64_t reach = (positions - 1) * strides[axis] +
                    (size[axis] - 1) * dilations[axis] + 1;
    int64_t total = std::max<int64_t>(reach - length, 0);
    padding.append({total / 2, total - total / 2});
  }
  return padding;
}

} // namespace nn::tflite
