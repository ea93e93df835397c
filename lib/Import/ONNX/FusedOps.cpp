// What ONNX Runtime's optimiser makes of several ops.

#include "Formulas.h"
#include "Layers.h"
#include "OpTable.h"

using namespace mlir;

namespace nn::onnx {

Function findActivation(Node &node, StringRef name, ArrayRef<float> &alphas,
                        ArrayRef<float> &betas) {
  auto next = [](ArrayRef<float> &list, float otherwise) {
    return list.empty() ? otherwise : list.consume_front();
  };
  std::string key = name.lower();
  if (key == "relu")
    return [](Expr x) {
      return x.with(x.getBuilder().activate(x, Activation::Relu));
    };
  if (key == "tanh")
    return [](Expr x) { return x.apply<TanhOp>(); };
  if (key == "sigmoid")
    return [](Expr x) { return x.apply<SigmoidOp>(); };
  if (key == "softsign")
    return [](Expr x) { return x / (x.apply<AbsOp>() + 1); };
  if (key == "softplus")
    return softplusOf;
  if (key == "parametricsoftplus")
    return [alpha = next(alphas, 1), beta = next(betas, 1)](Expr x) {
      return softplusOf(x * beta) * alpha;
    };
  if (key == "hardswish")
    return [](Expr x) { return x.apply<HardSwishOp>(); };
  if (key == "selu")
    return [alpha = next(alphas, 1.6732632F),
            gamma = next(betas, 1.050701F)](Expr x) {
      return (x.apply<EluOp>() * alpha).where(x < 0, x) * gamma;
    };
  if (key == "leakyrelu")
    return [alpha = next(alphas, 0.01F)](Expr x) {
      return x.with(x.getBuilder().make<PReluOp>(x, x.with(alpha)));
    };
  if (key == "thresholdedrelu")
    return [alpha = next(alphas, 1)](Expr x) { return x.where(x > alpha, 0); };
  if (key == "elu")
    return [alpha = next(alphas, 1)](Expr x) {
      return (x.apply<EluOp>() * alpha).where(x < 0, x);
    };
  if (key == "affine")
    return [alpha = next(alphas, 1), beta = next(betas, 0)](Expr x) {
      return x * alpha + beta;
    };
  if (key == "scaledtanh")
    return [alpha = next(alphas, 1), beta = next(betas, 1)](Expr x) {
      return (x * beta).apply<TanhOp>() * alpha;
    };
  if (key == "hardsigmoid")
    return [alpha = next(alphas, 0.2F), beta = next(betas, 0.5F)](Expr x) {
      return x.with(x.getBuilder().clamp(x * alpha + beta, 0, 1));
    };
  node.refuse() << "has the unknown activation '" << name << "'";
  return nullptr;
}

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
  Function activate = findActivation(node, name, alphas, betas);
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
