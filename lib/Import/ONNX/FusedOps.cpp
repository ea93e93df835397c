// What ONNX Runtime's optimiser makes of several ops.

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
    return [](Expr x) {
      return ((-x.apply<AbsOp>()).apply<ExpOp>() + 1).apply<LogOp>() + x.max(0);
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

static LogicalResult buildFusedConv(Node &node) {
  Expr result(node,
              convolve(node, node.input(0), node.input(1), node.input(2)));
  if (node.input(3))
    result = result + node.input(3);
  StringRef name = node.getString("activation");
  SmallVector<float> parameters = node.getFloats("activation_params");
  if (name.empty())
    return node.yield(Value(result));
  if (name == "Clip" && parameters.size() == 2)
    return node.yield(node.clamp(result, parameters[0], parameters[1]));
  ArrayRef<float> alphas = parameters,
                  betas = alphas.drop_front(!alphas.empty());
  Function activate = findActivation(node, name, alphas, betas);
  return activate ? node.yield(Value(activate(result))) : failure();
}

static LogicalResult buildFusedMatMul(Node &node) {
  auto getFactor = [&](size_t index, StringRef letter) {
    Expr x(node, node.input(index));
    int64_t rank = rankOf(x);
    if (rank > 2 && node.getFlag(("transBatch" + letter).str()))
      x = x.transpose(moveAxis(rank, 0, rank - 2));
    if (rank > 1 && node.getFlag(("trans" + letter).str()))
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

static LogicalResult buildSkipLayerNormalization(Node &node) {
  if (node.wants(1) || node.wants(2))
    return node.refuse()
           << "does not give the mean and deviation, which only training needs";
  Expr sum = Expr(node, node.input(0)) + node.input(1);
  if (node.input(4))
    sum = sum + node.input(4);
  Value scale = node.input(2),
        bias = node.input(3) ? node.input(3)
                             : fillLike(node, scale, dimsOf(scale), 0);
  return node.yield(
      {node.make<LayerNormOp>(sum, scale, bias,
                              APFloat(node.getFloat("epsilon", 1e-12F))),
       {},
       {},
       sum});
}

ArrayRef<OpEntry> getFusedOps() {
  auto microsoft = [](StringRef name, Arity arity,
                      LogicalResult (*build)(Node &)) {
    return OpEntry{name, arity, build, Floats::Single, "", kMicrosoft};
  };
  static const OpEntry ops[] = {
      microsoft("BiasGelu", {2}, buildGelu<false>),
      microsoft("FastGelu", {1, 2}, buildGelu<true>),
      microsoft("FusedConv", {2, 4}, buildFusedConv),
      microsoft("FusedMatMul", {2}, buildFusedMatMul),
      microsoft("Gelu", {1}, buildGelu<false>),
      microsoft("QuickGelu", {1}, buildQuickGelu),
      microsoft("SkipLayerNormalization", {3, 5, 4},
                buildSkipLayerNormalization),
  };
  return ops;
}

} // namespace nn::onnx
