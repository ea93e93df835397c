// Exporters order and group a formula's factors in many ways, so the patterns
// look at whole products.

#include "Patterns.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "nn/Dialect/Utils/Quantization.h"

#include <numbers>

using namespace mlir;
using namespace nn;

namespace {
/// `coefficient`, times the `factors`, over the square roots of `radicands`.
struct Product {
  explicit Product(Value value, Value whole = {}) : whole(whole) { add(value); }

  bool isMultipleOf(ArrayRef<Value> values, double expected) const {
    return radicands.empty() && ArrayRef(factors) == values &&
           isScaledBy(expected);
  }
  /// As closely as exporters write their constants.
  bool isScaledBy(double expected) const {
    return std::abs(coefficient - expected) <= 1e-6 * expected;
  }

  double coefficient = 1;
  SmallVector<Value> factors, radicands;

private:
  static constexpr int kMaxOps = 8;

  void add(Value value) {
    if (std::optional<float> number = getScalar(value))
      coefficient *= *number;
    else if (value == whole || ++ops > kMaxOps || !split(value))
      factors.push_back(value);
  }

  bool split(Value value) {
    if (auto times = getPlainOp<MulOp>(value)) {
      add(times.getLhs());
      add(times.getRhs());
      return true;
    }
    if (auto inverse = getPlainOp<RsqrtOp>(value)) {
      radicands.push_back(inverse.getInput());
      return true;
    }
    if (auto power = getPlainOp<PowOp>(value)) {
      float exponent = getScalar(power.getRhs()).value_or(0);
      if (exponent == 2 || exponent == 3)
        factors.append(exponent, power.getLhs());
      return exponent == 2 || exponent == 3;
    }
    auto over = getPlainOp<DivOp>(value);
    if (!over)
      return false;
    if (auto root = getPlainOp<SqrtOp>(over.getRhs()))
      radicands.push_back(root.getInput());
    else if (std::optional<float> number = getScalar(over.getRhs()))
      coefficient /= *number;
    else
      return false;
    add(over.getLhs());
    return true;
  }

  /// Not taken apart.
  Value whole;
  int ops = 0;
};
} // namespace

/// Whether `holds` of the two terms of a sum, in either order.
static bool matchSum(Value sum, function_ref<bool(Value, Value)> holds) {
  auto add = getPlainOp<AddOp>(sum);
  return add && (holds(add.getLhs(), add.getRhs()) ||
                 holds(add.getRhs(), add.getLhs()));
}

/// Whether `inner` is sqrt(2 / pi) * (x + 0.044715 * x^3).
static bool isGeluCubic(Value inner, Value x) {
  Product outer(inner, x);
  return outer.factors.size() == 1 &&
         outer.isMultipleOf(outer.factors, std::sqrt(2 / std::numbers::pi)) &&
         matchSum(outer.factors[0], [&](Value linear, Value cubic) {
           return linear == x &&
                  Product(cubic, x).isMultipleOf({x, x, x}, 0.044715);
         });
}

static Value fuseGelu(GraphBuilder &b, Value result) {
  Product product(result);
  if (product.factors.size() != 2 ||
      !product.isMultipleOf(product.factors, 0.5))
    return {};
  for (int which : {0, 1}) {
    Value x = product.factors[which];
    bool isApproximate = false;
    auto isGate = [&](Value one, Value curve) {
      auto erf = getPlainOp<ErfOp>(curve);
      auto tanh = getPlainOp<TanhOp>(curve);
      isApproximate = tanh;
      return getScalar(one) == 1 &&
             (erf ? Product(erf.getInput(), x)
                        .isMultipleOf(x, 1 / std::numbers::sqrt2)
                  : tanh && isGeluCubic(tanh.getInput(), x));
    };
    if (x.getType() == result.getType() &&
        matchSum(product.factors[1 - which], isGate))
      return b.make<GeluOp>(x, isApproximate);
  }
  return {};
}

/// What `mean` is the mean of, along the last axis. Null if it is not one.
static Value getTermsOfMean(Value mean) {
  auto op = getPlainOp<ReduceOp>(mean);
  return op && op.getKind() == Reduction::Mean &&
                 op.getAxes() == ArrayRef(rankOf(mean) - 1)
             ? op.getInput()
             : Value();
}

static Value fuseLayerNorm(GraphBuilder &b, Value result) {
  Product product(result);
  if (product.factors.size() != 1 || product.radicands.size() != 1 ||
      !product.isScaledBy(1))
    return {};
  Value deviation = product.factors[0];
  auto difference = getPlainOp<SubOp>(deviation);
  Value x = difference ? difference.getLhs() : Value();
  if (!x || getTermsOfMean(difference.getRhs()) != x ||
      x.getType() != result.getType() || shapeOf(x).back() < 1)
    return {};
  std::optional<float> epsilon;
  if (!matchSum(product.radicands[0], [&](Value variance, Value small) {
        Value squares = getTermsOfMean(variance);
        epsilon = getScalar(small);
        return epsilon && squares &&
               Product(squares, deviation)
                   .isMultipleOf({deviation, deviation}, 1);
      }))
    return {};
  int64_t size = shapeOf(x).back();
  Value scale = b.floats(size, std::vector<float>(size, 1));
  return b.make<LayerNormOp>(x, scale, b.floats(size, std::vector<float>(size)),
                             APFloat(*epsilon));
}

/// Takes the scalar factors of `value` into `scale`.
static Value unscale(Value value, double &scale) {
  Product product(value);
  if (product.factors.size() != 1 || !product.radicands.empty() ||
      product.factors[0].getType() != value.getType())
    return value;
  scale *= product.coefficient;
  return product.factors[0];
}

/// A product of dequantised tensors is better left to the integer kernels.
static MatMulOp getRealProduct(Value value) {
  auto op = getPlainOp<MatMulOp>(value);
  return op && !op.getBias() && !getQuantizedSource(op.getRhs()) ? op : nullptr;
}

/// The x of `select(x != x, 0, x)`, as PyTorch guards a softmax. Or else null.
static Value getClearedOfNaN(Value value) {
  auto select = value.getDefiningOp<SelectOp>();
  auto test =
      select ? select.getCondition().getDefiningOp<CompareOp>() : nullptr;
  if (!test || test.getComparison() != Comparison::NotEqual ||
      getScalar(select.getLhs()) != 0 ||
      select.getRhs().getType() != value.getType() ||
      !llvm::all_equal({test.getLhs(), test.getRhs(), select.getRhs()}))
    return {};
  return select.getRhs();
}

static Value fuseAttention(GraphBuilder &b, Value result) {
  MatMulOp mixing = getRealProduct(result), scoring;
  Value cleared = mixing ? getClearedOfNaN(mixing.getLhs()) : Value();
  auto softmax =
      mixing ? getPlainOp<SoftmaxOp>(cleared ? cleared : mixing.getLhs())
             : nullptr;
  if (!softmax || mixing.getTransposeRhs() || !mixing.getLhs().hasOneUse() ||
      softmax.getAxis() + 1 != static_cast<uint64_t>(rankOf(softmax)))
    return {};
  double scale = 1;
  Value mask;
  auto isScores = [&](Value scores, Value added) {
    scale = 1;
    mask = added;
    scoring = getRealProduct(unscale(scores, scale));
    if (!scoring || !scoring->hasOneUse())
      return false;
    // The mask must not stretch a single key over several values. Nothing does
    // that to keys that are a cache and more.
    Dim keys = dimsOf(scoring).back();
    return keys == dimsOf(softmax).back() ||
           keys == dimsOf(mixing.getRhs()).end()[-2] ||
           keys.getTerms().size() + (keys.getConstant() > 0) > 1;
  };
  if (!isScores(softmax.getInput(), Value()) &&
      !matchSum(softmax.getInput(), isScores))
    return {};
  Value query = unscale(scoring.getLhs(), scale);
  // A mask may stretch a single query.
  Dims stretched = dimsOf(query);
  stretched.end()[-2] = dimsOf(softmax).end()[-2];
  query = b.broadcast(query, stretched);
  Value key = scoring.getRhs();
  if (!scoring.getTransposeRhs()) {
    Shape order = llvm::to_vector(llvm::seq(rankOf(key)));
    std::swap(order.back(), order.end()[-2]);
    if (auto outer = getPlainOp<TransposeOp>(key)) {
      key = outer.getInput();
      order = applyPermutation(outer.getPermutation(), order);
    }
    key = b.transpose(unscale(key, scale), order);
  } else {
    key = unscale(key, scale);
  }
  return b.reshape(b.make<AttentionOp>(query, key, mixing.getRhs(), mask,
                                       APFloat(static_cast<float>(scale)),
                                       Attribute(), APFloat(0.0F),
                                       /*clears_hidden=*/false,
                                       /*clears_nan=*/bool(cleared)),
                   dimsOf(result));
}

/// A rotary embedding's `concat(-back, front)` becomes elementwise, on an axis
/// of the two halves, and so fuses with the rest.
static Value fuseRotation(GraphBuilder &b, Value result) {
  auto concat = getPlainOp<ConcatOp>(result);
  if (!concat || concat.getInputs().size() != 2 ||
      concat.getAxis() + 1 != static_cast<uint64_t>(rankOf(result)))
    return {};
  auto negated = getPlainOp<NegOp>(concat.getInputs()[0]);
  auto back = negated ? getPlainOp<SliceOp>(negated.getInput()) : nullptr,
       front = getPlainOp<SliceOp>(concat.getInputs()[1]);
  Dims shape = dimsOf(result), starts(shape.size(), 0), steps(shape.size(), 1);
  Dim half = floorDiv(shape.back(), 2);
  if (!back || !front || back.getInput() != front.getInput() ||
      dimsOf(back.getInput()) != shape || dimsOf(back).back() != half ||
      dimsOf(front).back() != half || front.getStarts() != starts ||
      back.getStarts() != starts.dropBack().join({half}) ||
      front.getStrides() != steps || back.getStrides() != steps)
    return {};
  Dims halves = shape.dropBack().join({2, half});
  Value swapped = b.slice(b.reshape(back.getInput(), halves),
                          starts.dropBack().join({1, 0}), halves,
                          steps.dropBack().join({-1, 1}));
  return b.reshape(b.make<MulOp>(swapped, b.floats({2, 1}, {-1, 1})), shape);
}

namespace {
struct FuseComposite : OpInterfaceRewritePattern<GraphOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;
  LogicalResult matchAndRewrite(GraphOp op,
                                PatternRewriter &rewriter) const override {
    if (!isa<ConcatOp, DivOp, MatMulOp, MulOp>(op) ||
        !dimsOf(op->getResult(0)).isKnown())
      return failure();
    // Without the rewriter as its listener, since it erases what it folds.
    GraphBuilder b(op);
    for (auto fuse : {fuseGelu, fuseLayerNorm, fuseAttention, fuseRotation}) {
      if (Value fused = fuse(b, op->getResult(0))) {
        rewriter.replaceOp(op, fused);
        return success();
      }
    }
    return failure();
  }
};
} // namespace

void nn::addCompositePatterns(RewritePatternSet &patterns) {
  patterns.add<FuseComposite>(patterns.getContext());
}
