#include "Lowering.h"

using namespace mlir;
using namespace nn;
using Combiner = arith::AtomicRMWKind;

/// Combines each window, leaving out what lies outside the image.
template <typename Op>
static Value reduceWindows(LinalgBuilder &b, Op op, Combiner combiner) {
  Dims shape = dimsOf(op);
  ArrayRef<int64_t> padding = op.getPadding();
  // A plain reduction fuses with what makes its terms, so they are not stored.
  if (dimsOf(op.getInput()).slice(1, 2) == Dims(op.getWindow()) &&
      *llvm::max_element(padding) == 0)
    return b.reduce(op.getInput(), {1, 2}, combiner);
  Type element = getStorageType(elementTypeOf(op));
  // The channels come last, since the last axis is the one that is vectorised.
  Dims space{shape[0],          shape[1],          shape[2],
             op.getWindow()[0], op.getWindow()[1], shape[3]};
  return b.reduceGenerated(element, space, {3, 4}, combiner, [&](ValueRange i) {
    SmallVector<Value> source{i[0], {}, {}, i[5]};
    Shape checked;
    for (int axis : {0, 1}) {
      source[1 + axis] = b.op<arith::AddIOp>(
          b.scale(i[1 + axis], op.getStrides()[axis], -padding[2 * axis]),
          i[3 + axis]);
      int64_t reach = std::max(padding[2 * axis], padding[2 * axis + 1]);
      // A maximum may as well take the edge again, if each window reaches it.
      if (reach > 0 && isa<MaxPool2DOp>(op) && reach < op.getWindow()[axis] &&
          isAlwaysAtMost(1, dimsOf(op.getInput())[1 + axis]))
        source[1 + axis] = b.op<arith::MinSIOp>(
            b.op<arith::MaxSIOp>(source[1 + axis], b.index(0)),
            b.index(dimsOf(op.getInput())[1 + axis] - 1));
      else if (reach > 0)
        checked.push_back(1 + axis);
    }
    return b.load(op.getInput(), source, checked,
                  arith::getIdentityValue(combiner, element, b, b.getLoc()));
  });
}

static Value lower(LinalgBuilder &b, MaxPool2DOp op) {
  Arithmetic numbers(b, elementTypeOf(op));
  Value maxima = reduceWindows(b, op, numbers.getCombiner(Reduction::Max));
  if (op.getActivation() == Activation::None)
    return maxima;
  return b.map(op.getType(), maxima, [&](ValueRange x) {
    auto [min, max] = getBounds(op.getActivation());
    return numbers.clamp(x[0], min, max);
  });
}

/// How much of the current window lies inside the image, along one axis.
static Value countInside(LinalgBuilder &b, AvgPool2DOp op, int axis) {
  int64_t window = op.getWindow()[axis], before = op.getPadding()[2 * axis];
  if (before == 0 && op.getPadding()[2 * axis + 1] == 0)
    return b.index(window);
  Value start =
      b.scale(b.op<linalg::IndexOp>(1 + axis), op.getStrides()[axis], -before);
  Value end = b.scale(start, 1, window);
  end = b.op<arith::MinSIOp>(end, b.index(dimsOf(op.getInput())[1 + axis]));
  return b.op<arith::SubIOp>(end, b.op<arith::MaxSIOp>(start, b.index(0)));
}

static Value lower(LinalgBuilder &b, AvgPool2DOp op) {
  Value sums = reduceWindows(b, op, Combiner::addf);
  return b.map(op.getType(), sums, [&](ValueRange x) {
    Value rows = b.toFloat(countInside(b, op, 0), x[0].getType());
    Value count = b.op<arith::MulFOp>(
        rows, b.toFloat(countInside(b, op, 1), x[0].getType()));
    return b.activate(b.op<arith::DivFOp>(x[0], count), op.getActivation());
  });
}

static Dim countTerms(ReduceOp op) {
  Dim count = 1;
  for (int64_t axis : op.getAxes())
    count *= dimsOf(op.getInput())[axis];
  return count;
}

static Value averageIntegers(LinalgBuilder &b, ReduceOp op) {
  Type element = elementTypeOf(op);
  Type wide = IntegerType::get(b.getContext(), 64,
                               cast<IntegerType>(element).getSignedness());
  Value terms = b.map(
      typeOf(op.getInput()).clone(wide), op.getInput(),
      [&](ValueRange x) { return Arithmetic(b, element).convert(x[0], wide); });
  Value sums = b.reduce(terms, op.getAxes(), Combiner::addi);
  return b.map(op.getType(), sums, [&](ValueRange x) {
    Arithmetic numbers(b, wide);
    Value count = b.sizeLike(x[0], countTerms(op));
    return numbers.convert(numbers.divide(x[0], count), element);
  });
}

static Value lower(LinalgBuilder &b, ReduceOp op) {
  Arithmetic numbers(b, elementTypeOf(op));
  if (op.getKind() == Reduction::Mean && !numbers.isFloat())
    return averageIntegers(b, op);
  Value result =
      b.reduce(op.getInput(), op.getAxes(), numbers.getCombiner(op.getKind()));
  if (op.getKind() != Reduction::Mean)
    return result;
  return b.map(op.getType(), result, [&](ValueRange x) {
    return b.op<arith::DivFOp>(x[0], b.sizeLike(x[0], countTerms(op)));
  });
}

// Both softmaxes subtract the maximum first, so that exp cannot overflow.
static Value expOfDifferences(LinalgBuilder &b, Value input, Value maxima) {
  return b.map(typeOf(input), {input, maxima}, [&](ValueRange x) {
    return b.op<math::ExpOp>(b.op<arith::SubFOp>(x[0], x[1]));
  });
}

static Value lower(LinalgBuilder &b, SoftmaxOp op) {
  int64_t axis = op.getAxis();
  Value maxima = b.reduce(op.getInput(), axis, Combiner::maximumf);
  Value powers = expOfDifferences(b, op.getInput(), maxima);
  Value sums = b.reduce(powers, axis, Combiner::addf);
  return b.map(op.getType(), {powers, sums},
               [&](ValueRange x) { return b.op<arith::DivFOp>(x[0], x[1]); });
}

static Value lower(LinalgBuilder &b, LogSoftmaxOp op) {
  int64_t axis = op.getAxis();
  Value maxima = b.reduce(op.getInput(), axis, Combiner::maximumf);
  // The maxima's terms are 1, which would swallow small ones, so are summed
  // apart.
  auto sumWhere = [&](bool isMaximum) {
    Value terms =
        b.map(op.getType(), {op.getInput(), maxima}, [&](ValueRange x) {
          Value gap = b.op<arith::SubFOp>(x[0], x[1]), zero = b.like(gap, 0);
          Value isZero =
              b.op<arith::CmpFOp>(arith::CmpFPredicate::OEQ, gap, zero);
          return isMaximum ? b.select(isZero, b.like(gap, 1), zero)
                           : b.select(isZero, zero, b.op<math::ExpOp>(gap));
        });
    return b.reduce(terms, axis, Combiner::addf);
  };
  Value logs = b.map(
      typeOf(maxima), {sumWhere(true), sumWhere(false)}, [&](ValueRange x) {
        Value sum = b.op<arith::AddFOp>(x[0], x[1]);
        Value lost = b.op<arith::SubFOp>(x[1], b.op<arith::SubFOp>(sum, x[0]));
        return b.op<arith::AddFOp>(b.op<math::LogOp>(sum),
                                   b.op<arith::DivFOp>(lost, sum));
      });
  return b.map(op.getType(), {op.getInput(), maxima, logs}, [&](ValueRange x) {
    return b.op<arith::SubFOp>(b.op<arith::SubFOp>(x[0], x[1]), x[2]);
  });
}

void nn::attachReductionLowerings(MLIRContext &context) {
  attachLowering(context,
                 [](LinalgBuilder &b, auto op) -> decltype(lower(b, op)) {
                   return lower(b, op);
                 });
}
