#include "Centred.h"
#include "Magnitude.h"

#include "mlir/Transforms/RegionUtils.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/Utils/Constants.h"

namespace nn {
#define GEN_PASS_DEF_EXPANDQUANTIZATION
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;

/// It leaves room in an i32 for a zero point, and for the floats' rounding.
constexpr double kMaxNearest = 0x1.8p30;

static bool isQuantizedTensor(Value tensor) {
  return isQuantized(elementTypeOf(tensor));
}

namespace {
/// Builds a region's ops again, with only plain tensors.
class Expander {
public:
  Expander(RegionOp region, const ExpandQuantizationOptions &options)
      : region(region), b(region), options(options) {}

  LogicalResult run() {
    Block &old = region.front();
    Block *body = b.createBlock(&region.getBody(), region.getBody().end());
    for (BlockArgument input : old.getArguments()) {
      std::optional<Quantization> type = Quantization::of(input);
      Value stored = body->addArgument(type ? typeOf(input).clone(type->storage)
                                            : input.getType(),
                                       input.getLoc());
      plain.map(input, type ? fromStored(stored, *type) : stored);
    }
    if (failed(expandOps(old)))
      return failure();
    auto results =
        llvm::map_to_vector(old.back().getOperands(), [&](Value result) {
          return isQuantizedTensor(result) ? getStored(result)
                                           : plain.lookup(result);
        });
    if (b.hasFailed())
      return failure();
    YieldOp::create(b, results);
    old.erase();
    region.setFunctionType(b.getFunctionType(body->getArgumentTypes(),
                                             ValueRange(results).getTypes()));
    return success();
  }

private:
  LogicalResult expandOps(Block &old) {
    for (Operation &op : old.without_terminator()) {
      b.setLoc(op.getLoc());
      if (isa<ControlFlowOp>(op))
        expandControlFlow(&op);
      else if (isa<NearestOp>(op) && !options.usesNearest)
        plain.map(op.getResult(0),
                  convert(b.make<RoundOp>(plain.lookup(op.getOperand(0))),
                          b.getI32Type()));
      else if (llvm::none_of(
                   llvm::concat<Value>(op.getOperands(), op.getResults()),
                   isQuantizedTensor))
        b.clone(op, plain);
      else if (!isa<ConstantOp>(op))
        plain.map(op.getResult(0), expand(&op));
      if (b.hasFailed())
        return failure();
    }
    return success();
  }

  /// What passes through it is plain, though what its blocks read may not be.
  void expandControlFlow(Operation *op) {
    Operation *copy = b.cloneWithoutRegions(*op, plain);
    OpBuilder::InsertionGuard guard(b);
    DenseMap<Value, Centred> outerWeights = weights;
    for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions())) {
      Block *block = b.createBlock(&to);
      for (BlockArgument argument : from.getArguments())
        plain.map(argument,
                  block->addArgument(argument.getType(), argument.getLoc()));
      if (failed(expandOps(from.front())))
        return;
      b.clone(from.front().back(), plain);
      weights = outerWeights;
    }
  }

  Value expand(Operation *op) {
    Value result = op->getResult(0), first = op->getOperand(0);
    std::optional<Quantization> type = Quantization::of(result);
    if (isa<StorageCastOp>(op))
      return type ? fromStored(plain.lookup(first), *type) : getStored(first);
    if (type && op->hasTrait<MovesElements>() &&
        holdsOnly(op, elementTypeOf(result)))
      return move(op, hold(*type));
    if (!isa<FloatType>(getExpressedType(elementTypeOf(result))))
      return rebuildAsReal(op, elementTypeOf(result));
    // Dividing is what the formats specify, and it decides ties.
    if (isa<QuantizeOp>(op) && !mayMergeScales(first, type->getScale()))
      return round(b.make<DivOp>(getScaled(first).evaluate(b),
                                 b.scalar(type->getScale())),
                   *type, Activation::None);

    auto clamped = dyn_cast<ActivationOp>(op);
    Activation activation =
        clamped ? clamped.getActivation() : Activation::None;
    Scaled real = compute(op);
    if (!type)
      return b.activate(real.evaluate(b), activation);
    return round(real.evaluate(b, type->getScale()), *type, activation);
  }

  /// Whether one multiplication rounds each value of a quantised tensor as
  /// dequantising it and dividing by `divisor` does.
  static bool mayMergeScales(Value tensor, double divisor) {
    std::optional<Quantization> type = Quantization::of(tensor);
    if (!type || type->isForConstantsOnly())
      return false;
    float scale = type->getScale(), ratio = type->getScale() / divisor;
    Centred range(*type);
    return llvm::all_of(llvm::seq_inclusive(range.min, range.max),
                        [&](float value) {
                          return std::nearbyint(value * ratio) ==
                                 std::nearbyint(value * scale / float(divisor));
                        });
  }

  /// The op's real result, before its activation.
  Scaled compute(Operation *op) {
    if (isa<QuantizeOp, DequantizeOp>(op))
      return getScaled(op->getOperand(0));
    if (auto pool = dyn_cast<MaxPool2DOp>(op);
        pool && isQuantizedTensor(pool.getInput()))
      return findMaxima(pool);
    if (op->hasTrait<Contraction>())
      if (auto product = multiplyExactly(
              b, op, [&](Value input) { return getCentred(input); },
              [&](Value filter) { return getWeights(filter); },
              [&](Value bias) { return getScaled(bias).evaluate(b); }))
        return *product;
    Value real =
        rebuildAsReal(op, getExpressedType(elementTypeOf(op->getResult(0))));
    if (auto clamped = real ? real.getDefiningOp<ActivationOp>() : nullptr)
      clamped.setActivation(Activation::None);
    return {real};
  }

  /// The integers are in the order of the numbers that they stand for.
  Scaled findMaxima(MaxPool2DOp op) {
    Quantization type = *Quantization::of(op.getInput());
    Value maxima = rebuild(op, hold(type).element,
                           [&](Value input) { return getHeld(input); });
    if (maxima)
      maxima.getDefiningOp<ActivationOp>().setActivation(Activation::None);
    return {add(convert(maxima, b.getI32Type()), -hold(type).zero),
            type.scales};
  }

  /// An op that adds zeros of its own moves centred integers, which may wrap.
  Value move(Operation *op, Holding holding) {
    if (op->hasTrait<Rearranges>())
      return rebuild(op, holding.element,
                     [&](Value operand) { return getHeld(operand); });
    auto centre = [&](Value operand) {
      return getConstantElements(operand)
                 ? Centred::wrapConstant(b, operand, holding.element)
                 : add(getHeld(operand), -holding.zero);
    };
    return add(rebuild(op, holding.element, centre), holding.zero);
  }

  /// Whether the real operands all have this element type.
  static bool holdsOnly(Operation *op, Type element) {
    return llvm::all_of(op->getOperands(), [&](Value operand) {
      Type own = elementTypeOf(operand);
      return own == element || isa<IntegerType>(own);
    });
  }

  Value rebuild(Operation *op, Type element, function_ref<Value(Value)> get) {
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      return isQuantizedTensor(operand) ? get(operand) : plain.lookup(operand);
    });
    if (b.hasFailed())
      return {};
    return clone(b, op, typeOf(op->getResult(0)).clone(element), operands)
        ->getResult(0);
  }

  Value rebuildAsReal(Operation *op, Type element) {
    return rebuild(op, element, [&](Value operand) {
      return getScaled(operand).evaluate(b);
    });
  }

  /// From a number of steps. The activation only narrows the bounds.
  Value round(Value steps, const Quantization &type, Activation activation) {
    Centred range(type);
    auto toSteps = [&](float bound) {
      return std::clamp<double>(std::nearbyint(bound / type.getScale()),
                                range.min, range.max);
    };
    auto [min, max] = getBounds(activation);
    // With the zero point added first, narrowing often does the clamping.
    if (Holding holding = hold(type);
        options.usesNearest && steps && boundMagnitude(steps) <= kMaxNearest) {
      Value held =
          add(b.makeAs<NearestOp>(b.getI32Type(), steps), holding.zero);
      return convert(b.clamp(held, toSteps(min) + holding.zero,
                             toSteps(max) + holding.zero),
                     holding.element);
    }
    Value centred = b.makeAs<SaturateOp>(range.getElementType(b), steps,
                                         static_cast<int32_t>(toSteps(min)),
                                         static_cast<int32_t>(toSteps(max)));
    return add(convert(centred, hold(type).element), hold(type).zero);
  }

  Value add(Value integers, int64_t amount) {
    if (!integers || amount == 0)
      return integers;
    auto type = RankedTensorType::get({}, elementTypeOf(integers));
    ArrayRef lowBytes(reinterpret_cast<const char *>(&amount),
                      getByteSize(type));
    return b.make<AddOp>(integers, b.constant(type, lowBytes));
  }

  Value convert(Value integers, Type element) {
    return !integers || elementTypeOf(integers) == element
               ? integers
               : b.makeAs<CastOp>(element, integers);
  }

  Holding hold(const Quantization &type) const {
    return {type, options.signedBytes};
  }

  Value fromStored(Value stored, const Quantization &type) {
    return add(convert(stored, hold(type).element),
               hold(type).zero - type.getZeroPoint());
  }

  Value getStored(Value quantized) {
    Quantization type = *Quantization::of(quantized);
    return convert(
        add(getHeld(quantized), type.getZeroPoint() - hold(type).zero),
        type.storage);
  }

  Value getHeld(Value quantized) {
    if (!getConstantElements(quantized))
      return plain.lookup(quantized);
    Holding holding = hold(*Quantization::of(quantized));
    return add(Centred::wrapConstant(b, quantized, holding.element),
               holding.zero);
  }

  /// `nn-pack-weights` looks through this to the bytes.
  Centred getCentred(Value quantized) {
    Quantization type = *Quantization::of(quantized);
    Centred centred(type);
    Type element = centred.getElementType(b);
    if (getConstantElements(quantized))
      return Centred::ofConstant(b, quantized, element.getIntOrFloatBitWidth());
    centred.values =
        add(convert(getHeld(quantized), element), -hold(type).zero);
    return centred;
  }

  /// Constant ones stay 8-bit if they can, and are made once for all the steps
  /// of a recurrent layer.
  Centred getWeights(Value quantized) {
    if (!getConstantElements(quantized))
      return getCentred(quantized);
    if (!weights.contains(quantized))
      weights.try_emplace(quantized, Centred::ofConstant(b, quantized, 8));
    return weights.at(quantized);
  }

  Scaled getScaled(Value tensor) {
    std::optional<Quantization> type = Quantization::of(tensor);
    if (!type)
      return {plain.lookup(tensor)};
    if (!getConstantElements(tensor))
      return {add(convert(getHeld(tensor), b.getI32Type()), -hold(*type).zero),
              type->scales};
    std::vector<float> reals;
    forEachCentred(tensor, [&](int64_t value, int64_t channel) {
      reals.push_back(value * type->getScale(channel));
    });
    return {b.floats(shapeOf(tensor), reals)};
  }

  RegionOp region;
  GraphBuilder b;
  ExpandQuantizationOptions options;
  /// Each old value's new one, in its `Holding` if the old is quantised.
  IRMapping plain;
  DenseMap<Value, Centred> weights;
};

struct ExpandQuantization
    : nn::impl::ExpandQuantizationBase<ExpandQuantization> {
  using Base::Base;

  void runOnOperation() override {
    for (RegionOp region : getOperation().getOps<RegionOp>())
      if (failed(Expander(region, {signedBytes, usesNearest}).run()))
        return signalPassFailure();
  }
};
} // namespace
