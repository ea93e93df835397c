// Ops from quantised tensors to a quantised tensor. Each is written as its real
// op between decoding and encoding, which nn-fuse-quantization joins again.

#include "Import/ONNX/Ops/Utils/Layers.h"
#include "Import/ONNX/Ops/Utils/Quantized.h"

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/MatMul.h"
#include "Import/ONNX/Ops/Utils/Window.h"

using namespace mlir;

namespace nn::onnx {

/// By the encoding at input `first`. Without a zero point, the result has the
/// type of input 0.
static LogicalResult yieldEncoded(Node &node, Value real, size_t first,
                                  int64_t axis = -1) {
  Encoding encoding = Encoding::read(node, first, axis);
  return node.yield(
      encode(node, real, encoding,
             node.getStoredType(encoding.zeroPoint ? first + 1 : 0)));
}

/// An int32 bias counts in the steps of the product of inputs 0 and 3.
static Value decodeBias(Node &node, Value bias, float factor = 1) {
  if (!bias)
    return {};
  return decode(node, bias,
                {Expr(node, node.input(1)) * node.input(4) * factor, {}});
}

static LogicalResult buildQLinearConv(Node &node) {
  Value input = decodeInput(node, 0), filter = decodeInput(node, 3, /*axis=*/0);
  bool isChannelsLast = node.getFlag("channels_last");
  if (isChannelsLast && succeeded(node.checkMinRank(input, "the input", 3)))
    input = moveChannelsFirst(node, input);
  Value result = convolve(node, input, filter, decodeBias(node, node.input(8)));
  return yieldEncoded(
      node, isChannelsLast ? moveChannelsLast(node, result) : result, 6);
}

static LogicalResult buildQLinearMatMul(Node &node) {
  Value lhs = decodeInput(node, 0, /*axis=*/-2);
  return yieldEncoded(node, multiplyMatrices(node, lhs, decodeInput(node, 3)),
                      6, /*axis=*/-2);
}

static LogicalResult buildQGemm(Node &node) {
  Value lhs = decodeInput(node, 0),
        rhs = decodeInput(node, 3, /*axis=*/!node.getFlag("transB"));
  Value result = multiplyAndAdd(
      node, lhs, rhs,
      decodeBias(node, node.input(6), node.getFloat("alpha", 1)));
  return node.input(7) ? yieldEncoded(node, result, 7) : node.yield(result);
}

template <typename Op>
static LogicalResult buildQLinearBinary(Node &node) {
  Value lhs = decodeInput(node, 0);
  return yieldEncoded(node, node.make<Op>(lhs, decodeInput(node, 3)), 6);
}

static LogicalResult buildQLinearSigmoid(Node &node) {
  return yieldEncoded(node, decodeInput(node, 0).apply<SigmoidOp>(), 3);
}

static LogicalResult buildQLinearLeakyRelu(Node &node) {
  Expr x = decodeInput(node, 0);
  return yieldEncoded(
      node, node.make<PReluOp>(x, x.with(node.getFloat("alpha", 0.01F))), 3);
}

static LogicalResult buildQLinearSoftmax(Node &node) {
  Dims shape = dimsOf(node.input(0));
  FailureOr<int64_t> axis = node.getAxis(-1, shape.size());
  if (failed(axis))
    return failure();
  // Before opset 13, Softmax covered all axes from this one on.
  Dims view =
      node.getInt("opset", 13) < 13
          ? shape.takeFront(*axis).join({shape.dropFront(*axis).product()})
          : shape;
  return yieldEncoded(
      node,
      node.reshape(
          node.make<SoftmaxOp>(decodeInput(node, 0).reshape(view), *axis),
          shape),
      3);
}

static LogicalResult buildQLinearConcat(Node &node) {
  SmallVector<Value> parts;
  for (size_t first = 2; first < node.getInputs().size(); first += 3)
    parts.push_back(decodeInput(node, first));
  FailureOr<int64_t> axis = node.getAxis(0, rankOf(node.input(2)));
  return failed(axis) ? failure()
                      : yieldEncoded(node, node.concat(parts, *axis), 0);
}

static LogicalResult buildQLinearWhere(Node &node) {
  Expr taken = decodeInput(node, 1);
  return yieldEncoded(node, taken.where(node.input(0), decodeInput(node, 4)),
                      7);
}

template <bool IsGlobal>
static LogicalResult buildQLinearAveragePool(Node &node) {
  if (failed(node.checkMinRank(node.input(0), "the input", 3)))
    return failure();
  bool isChannelsLast = node.getFlag("channels_last");
  Value image = decodeInput(node, 0);
  if (!isChannelsLast)
    image = moveChannelsLast(node, image);
  image = IsGlobal ? poolGlobally(node, image, Reduction::Mean)
                   : poolAverages(node, image);
  return yieldEncoded(
      node, isChannelsLast ? image : moveChannelsFirst(node, image), 3);
}

ArrayRef<OpEntry> getQLinearOps() {
  static const OpEntry ops[] = {
      {"QLinearConv", {8, 9}, buildQLinearConv},
      {"QLinearMatMul", {8}, buildQLinearMatMul},
      microsoft("QGemm", {6, 9}, buildQGemm),
      microsoft("QLinearAdd", {2, 8}, buildQLinearBinary<AddOp>),
      microsoft("QLinearAveragePool", {2, 5}, buildQLinearAveragePool<false>),
      microsoft("QLinearConcat", {5, Arity::kAny}, buildQLinearConcat),
      microsoft("QLinearConv", {8, 9}, buildQLinearConv),
      microsoft("QLinearGlobalAveragePool", {5}, buildQLinearAveragePool<true>),
      microsoft("QLinearLeakyRelu", {2, 5}, buildQLinearLeakyRelu),
      microsoft("QLinearMul", {2, 8}, buildQLinearBinary<MulOp>),
      microsoft("QLinearSigmoid", {2, 5}, buildQLinearSigmoid),
      microsoft("QLinearSoftmax", {2, 5}, buildQLinearSoftmax),
      microsoft("QLinearWhere", {9}, buildQLinearWhere),
  };
  return ops;
}

} // namespace nn::onnx
