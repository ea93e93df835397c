#include "Activations.h"

#include "nn/Builders/Numeric.h"

using namespace mlir;

namespace nn::onnx {

ActivationFunction findActivation(Node &node, StringRef name,
                                  ArrayRef<float> &alphas,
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

} // namespace nn::onnx
