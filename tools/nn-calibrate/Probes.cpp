#include "Probes.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace nn;

ArrayRef<Probe> nn::getProbes() {
  constexpr StringLiteral
      pointwise = "strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0]",
      window = "strides [1, 1] dilations [1, 1] padding [1, 1, 1, 1]",
      pool = "window [3, 3] strides [1, 1] padding [1, 1, 1, 1]";
  static const Probe probes[] = {
      {"nn.conv2d", pointwise, {1, 28, 28, 128}, {128, 1, 1, 128}, 256},
      {"nn.conv2d", window, {1, 28, 28, 64}, {64, 3, 3, 64}, 1152},
      {"nn.matmul", "", {128, 256}, {256, 256}, 512},
      {"nn.matmul", "", {1, 1024}, {1024, 1024}, 2048},
      {"nn.softmax", "axis 1", {256, 256}, {}, 1},
      {"nn.max_pool2d", pool, {1, 56, 56, 64}, {}, 9},
      {"nn.depthwise_conv2d", window, {1, 56, 56, 64}, {1, 3, 3, 64}, 18}};
  return probes;
}

const Probe &nn::getArithmeticProbe() { return getProbes().front(); }
const Probe &nn::getMemoryProbe() { return getProbes().back(); }

const Probe &nn::getTileProbe() {
  static const Probe probe{"nn.matmul", "", {4096, 256}, {256, 256}, 512};
  return probe;
}

Probe Probe::shrunk() const {
  Probe small = *this;
  for (int64_t &size : concat<int64_t>(small.shape, small.weights))
    size = std::min<int64_t>(size, 4);
  return small;
}

double Probe::countBytes(StringRef type) const {
  return product_of(shape) * (type == "float32" ? 4.0 : 1.0);
}

double Probe::countOperations() const {
  return product_of(shape) * operationsPerElement;
}

static std::string writeType(ArrayRef<int64_t> shape, StringRef element) {
  return formatv("tensor<{0:$[x]}x{1}>", make_range(shape.begin(), shape.end()),
                 element);
}

std::string Probe::write(StringRef type, int length) const {
  bool isFloat = type == "float32";
  StringRef element = isFloat          ? "f32"
                      : type == "int8" ? "!quant.uniform<i8:f32, 0.05>"
                                       : "!quant.uniform<u8:f32, 0.05:128>";
  std::string tensor = writeType(shape, element), operands, types;
  std::string text = formatv("func.func @main(%x0: {0}) -> {0} {{\n", tensor);
  if (!weights.empty()) {
    operands = ", %w";
    types = ", " + writeType(weights, element);
    // They average, so that values neither overflow nor become denormal.
    if (isFloat)
      text += formatv("%w = nn.constant dense<{0:e}> : {1}\n",
                      2.0 / operationsPerElement, writeType(weights, element));
    else
      text += formatv("%w = nn.constant dense<1> : {0} -> {1}\n",
                      writeType(weights, "i8"), writeType(weights, element));
  }
  for (int i = 0; i < length; ++i)
    text += formatv("%x{0} = {1} %x{2}{3} {4} : ({5}{6}) -> {5}\n", i + 1, op,
                    i, operands, attributes, tensor, types);
  return text + formatv("return %x{0} : {1}\n}\n", length, tensor).str();
}
