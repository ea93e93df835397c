#include "HalfSums.h"

#include "Scope.h"

using namespace mlir;

namespace nn::onnx {

constexpr StringLiteral kMark = "onnx.sums";

constexpr StringLiteral kProducts[] = {"Conv", "ConvTranspose", "Gemm",
                                       "MatMul"};
/// A last bit of their inputs changes only last bits of their results.
constexpr StringLiteral kSmoothOps[] = {"Add",
                                        "Attention",
                                        "AveragePool",
                                        "BatchNormalization",
                                        "Clip",
                                        "Concat",
                                        "Div",
                                        "Erf",
                                        "Flatten",
                                        "Gelu",
                                        "GlobalAveragePool",
                                        "HardSigmoid",
                                        "HardSwish",
                                        "LayerNormalization",
                                        "LeakyRelu",
                                        "MaxPool",
                                        "Mul",
                                        "Pow",
                                        "ReduceMean",
                                        "Relu",
                                        "Reshape",
                                        "Sigmoid",
                                        "Softmax",
                                        "Sqrt",
                                        "Sub",
                                        "Tanh",
                                        "Transpose"};

static Value getSums(Value half) {
  auto cast = half ? half.getDefiningOp<CastOp>() : nullptr;
  return cast && cast->hasAttr(kMark) ? cast.getInput() : Value();
}

bool widenSums(GraphBuilder &b, const proto::Node &source,
               MutableArrayRef<Operand> operands) {
  auto isFloat = [](const Operand &operand) {
    return operand.tensor && elementTypeOf(operand.tensor).isFloat();
  };
  auto floats = llvm::make_filter_range(operands, isFloat);
  if (floats.empty() || !source.domain().empty() ||
      source.outputs_size() != 1 ||
      !llvm::all_of(floats, [](const Operand &operand) {
        return elementTypeOf(operand.tensor).isF16();
      }))
    return false;
  if (!llvm::is_contained(kProducts, source.op_type()) &&
      !(llvm::is_contained(kSmoothOps, source.op_type()) &&
        llvm::any_of(floats, [](const Operand &operand) {
          return getSums(operand.tensor);
        })))
    return false;
  for (Operand &operand : floats) {
    Value sums = getSums(operand.tensor);
    operand.tensor = sums ? sums : b.convert(operand.tensor, b.getF32Type());
  }
  return true;
}

Value narrowSums(GraphBuilder &b, Value result) {
  Value half = b.convert(result, b.getF16Type());
  if (auto cast = half ? half.getDefiningOp<CastOp>() : nullptr)
    cast->setAttr(kMark, b.getUnitAttr());
  return half;
}

void forgetSums(Operation *root) {
  root->walk([](CastOp cast) { cast->removeAttr(kMark); });
}

} // namespace nn::onnx
