// What ONNX Runtime's optimiser makes of several ops.

#include "Import/ONNX/Ops/Utils/Layers.h"

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Activations.h"
#include "Import/ONNX/Ops/Utils/MatMul.h"

using namespace mlir;

namespace nn::onnx {

/// `parameters` are those of the activation's own op, in their order.
static LogicalResult yieldActivated(Node &node, Expr result,
                                    ArrayRef<float> parameters) {
  StringRef name = node.getString("activation");
  if (name.empty())
    return node.yield(Value(result));
  if (name == "Clip" && parameters.size() == 2)
    return node.yield(node.clamp(result, parameters[0], parameters[1]));
  ArrayRef<float> alphas = parameters,
                  betas = alphas.drop_front(!alphas.empty());
  ActivationFunction activate = findActivation(node, name, alphas, betas);
  return activate ? node.yield(Value(activate(result))) : failure();
}

static LogicalResult buildFusedConv(Node &node) {
  Expr result(node,
              convolve(node, node.input(0), node.input(1), node.input(2)));
  return yieldActivated(node, node.input(3) ? result + node.input(3) : result,
                        node.getFloats("activation_params"));
}

static LogicalResult buildFusedGemm(Node &node) {
  SmallVector<float> parameters;
  if (node.has("activation_alpha")) {
    parameters.push_back(node.getFloat("activation_alpha"));
    StringRef second = node.getString("activation") == "Selu"
                           ? "activation_gamma"
                           : "activation_beta";
    if (node.has(second))
      parameters.push_back(node.getFloat(second));
  }
  return yieldActivated(
      node,
      {node, multiplyAndAdd(node, node.input(0), node.input(1), node.input(2))},
      parameters);
}

static LogicalResult buildFusedMatMul(Node &node) {
  auto getFactor = [&](size_t index, StringRef letter) {
    Expr x(node, node.input(index));
    int64_t rank = rankOf(x);
    if (node.getFlag(("transBatch" + letter).str()) && rank > 2)
      x = x.transpose(moveAxis(rank, 0, rank - 2));
    if (node.getFlag(("trans" + letter).str()) && rank > 1)
      x = x.transpose(moveAxis(rank, rank - 1, rank - 2));
    return x;
  };
  Value lhs = getFactor(0, "A");
  Expr product(node, multiplyMatrices(node, lhs, getFactor(1, "B")));
  float alpha = node.getFloat("alpha", 1);
  return node.yield(Value(alpha == 1 ? product : product * alpha));
}

template <bool IsApproximate>
static LogicalResult buildGelu(Node &node) {
  Expr x(node, node.input(0));
  return node.yield(
      node.make<GeluOp>(node.input(1) ? x + node.input(1) : x, IsApproximate));
}

static LogicalResult buildQuickGelu(Node &node) {
  Expr x(node, node.input(0));
  return node.yield(
      Value(x * (x * node.getFloat("alpha", 1.702F)).apply<SigmoidOp>()));
}

ArrayRef<OpEntry> getFusedOps() {
  static const OpEntry ops[] = {
      microsoft("BiasGelu", {2}, buildGelu<false>),
      microsoft("FastGelu", {1, 2}, buildGelu<true>),
      microsoft("FusedConv", {2, 4}, buildFusedConv),
      microsoft("FusedGemm", {2, 3}, buildFusedGemm),
      microsoft("FusedMatMul", {2}, buildFusedMatMul),
      microsoft("Gelu", {1}, buildGelu<false>),
      microsoft("QuickGelu", {1}, buildQuickGelu),
      microsoft("TransposeMatMul", {2}, buildFusedMatMul),
  };
  return ops;
}

} // namespace nn::onnx
