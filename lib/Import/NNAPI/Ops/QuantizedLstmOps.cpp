// The two integer LSTMs. Their cell state has 16 bits, which real sigmoid and
// tanh would miss by several steps, so these follow Android's fixed-point
// arithmetic. Qa.b is an int16 with b fraction bits. Tensors here are int64.

#include "Lstm.h"

#include "Import/NNAPI/OpTable.h"

using namespace mlir;

namespace nn::nnapi {

constexpr int64_t kGateBits = 12, kOne = INT16_MAX;

namespace fixed {

static int64_t saturate(int64_t x) {
  return std::clamp<int64_t>(x, INT16_MIN, INT16_MAX);
}
static int64_t multiply(int64_t x, int64_t y) {
  return (x * y + (1 << 14)) >> 15;
}
static int64_t shiftRight(int64_t x, int bits) {
  return (x + (1 << (bits - 1)) - (x < 0)) >> bits;
}

/// e^-x in Q0.15: a polynomial within a quarter, times a factor for each bit of
/// the number of whole quarters.
static int64_t decay(int64_t x, int fractionBits) {
  constexpr int64_t third = 10923, atOneEighth = 28918;
  constexpr std::array factors{25520, 19875, 12055, 4435, 600, 11};
  int64_t quarter = int64_t{1} << (fractionBits - 2);
  int64_t rest = (-x & (quarter - 1)) - quarter,
          quarters = (rest + x) / quarter;
  if (quarters >> factors.size())
    return 0;
  int64_t offset = rest * (int64_t{1} << (15 - fractionBits)) + 4096;
  int64_t square = multiply(offset, offset);
  int64_t higher =
      shiftRight(multiply(square, square), 2) + multiply(square, offset);
  int64_t terms = offset + shiftRight(multiply(higher, third) + square, 1);
  int64_t result = saturate(atOneEighth + multiply(atOneEighth, terms));
  for (auto [bit, factor] : llvm::enumerate(factors))
    if (quarters >> bit & 1)
      result = multiply(result, factor);
  return result;
}

/// 2 / (1 + x) in Q2.13, by Newton's method.
static int64_t invert(int64_t x) {
  int64_t half = (x + 32768) / 2, guess = 23130 + multiply(half, -15420);
  for (int round = 0; round < 3; ++round)
    guess += 4 * multiply(guess, 8192 - multiply(half, guess));
  return guess;
}

static int64_t sigmoid(int64_t x, int fractionBits) {
  if (x == 0)
    return 16384;
  int64_t above = saturate(2 * invert(decay(std::abs(x), fractionBits)));
  return x > 0 ? above : kOne - above;
}

static int64_t tanh(int64_t x, int fractionBits) {
  if (x == 0)
    return 0;
  int64_t above =
      saturate(4 * (invert(decay(std::abs(x), fractionBits - 1)) - 8192));
  return x > 0 ? above : -above;
}

} // namespace fixed

namespace {
/// A function's Q0.15 result for every int16.
class Table {
public:
  Table(GraphBuilder &b, int64_t (*function)(int64_t, int), int fractionBits) {
    std::vector<int16_t> results;
    for (int64_t x = INT16_MIN; x <= INT16_MAX; ++x)
      results.push_back(function(x, fractionBits));
    values = b.constant(
        RankedTensorType::get({1, std::ssize(results)}, b.getI16Type()),
        ArrayRef(reinterpret_cast<const char *>(results.data()),
                 results.size() * sizeof(int16_t)));
  }

  /// Of a matrix.
  Expr operator()(Expr x) const {
    GraphBuilder &b = x.getBuilder();
    return x.with(b.make<GatherOp>(values, (x - INT16_MIN).toIndex(), 1))
        .as(b.getI64Type());
  }

private:
  Value values;
};
} // namespace

static Expr widen(Expr x) { return x.as(x.getBuilder().getI64Type()); }

static Expr saturate(Expr x, unsigned bits) {
  return x.max(Dim(llvm::minIntN(bits))).min(Dim(llvm::maxIntN(bits)));
}

/// Halves round away from zero.
static Expr shiftRight(Expr x, Expr::Term bits) {
  Expr amount = x.with(bits);
  Expr half = x.with(1).apply<ShiftLeftOp>(amount).apply<ShiftRightOp>(1.0);
  Expr magnitude = (x.apply<AbsOp>() + half).apply<ShiftRightOp>(amount);
  Expr negated = -magnitude;
  return magnitude.where(x >= 0, negated);
}

static Expr multiply(Expr x, Expr y) {
  return (x * y + 0x1p14).apply<ShiftRightOp>(15.0);
}

/// `x * factor`, rounded twice.
static Expr scale(Expr x, double factor) {
  int exponent = 0;
  double mantissa = std::round(std::frexp(factor, &exponent) * 0x1p31);
  if (exponent > 0)
    x = saturate(x * std::ldexp(1, std::min(exponent, 31)), 32);
  x = (x * mantissa + 0x1p30).apply<ShiftRightOp>(31.0);
  return exponent < 0 ? shiftRight(x, Dim(std::min(-exponent, 62))) : x;
}

/// An 8-bit input less its zero point, as int16.
static Expr centre(Node &node, size_t index) {
  return node.rawInput(index).as(node.getI16Type()) -
         Dim(node.describeInput(index).zeroPoint);
}

static Expr project(Expr rows, Value weights) {
  GraphBuilder &b = rows.getBuilder();
  return widen(
      {b, b.makeAs<MatMulOp>(b.getI32Type(), rows, weights, Value(),
                             /*transposeRhs=*/true, Activation::None)});
}

static LogicalResult build16BitLstm(Node &node) {
  constexpr size_t kWeights = 1, kRecurrent = 5, kBiases = 9, kCell = 13;
  Dim batch = node.getShape(0)[0], units = node.getShape(kCell)[1];
  node.expectShape(kCell, "the cell state", {batch, units});
  node.expectShape(kCell + 1, "the output state", {batch, units});
  Expr data(node, node.concat({centre(node, 0), centre(node, kCell + 1)}, 1));
  auto sum = [&](size_t gate) {
    node.expectShape(kWeights + gate, "a gate's weights",
                     {units, node.getShape(0)[1]});
    node.expectShape(kRecurrent + gate, "a gate's recurrent weights",
                     {units, units});
    node.expectShape(kBiases + gate, "a gate's bias", {units});
    // Android joins the weights in the opposite order to the data.
    Expr products = project(data, node.concat({centre(node, kRecurrent + gate),
                                               centre(node, kWeights + gate)},
                                              1));
    return saturate(scale(products + widen(node.input(kBiases + gate)),
                          node.describeInput(kWeights).scale * 4096.0 / 128),
                    16);
  };
  Table sigmoid(node, fixed::sigmoid, kGateBits),
      tanh(node, fixed::tanh, kGateBits);
  Expr input = sigmoid(sum(0)), forget = sigmoid(sum(1));
  Expr candidate = tanh(sum(2)), shown = sigmoid(sum(3));
  Expr kept = multiply(forget, widen(node.rawInput(kCell)));
  Expr cell = saturate(shiftRight(multiply(input, candidate), 4) + kept, 16);
  Expr output = shiftRight(multiply(shown, tanh(saturate(cell * 2, 16))), 8);
  return node.yield(
      {cell.as(node.getI16Type()),
       (saturate(output, 8) + 128).as(node.getIntegerType(8, false))});
}

namespace {
class QuantizedLstm {
public:
  explicit QuantizedLstm(Node &node)
      : node(node), batch(node.getShape(0)[0]), units(node.getShape(kCell)[1]),
        outputs(node.getShape(kOutput)[1]) {}

  LogicalResult build() {
    // Models give this scale in only a few decimals.
    double exponent = std::log2(getScale(kCell));
    int cellBits = -std::lround(exponent);
    node.require(std::abs(exponent + cellBits) < 1e-3 && cellBits >= 9 &&
                     cellBits <= 15,
                 "the cell state's scale must be a power of 2, from 2^-15 to "
                 "2^-9");
    node.expectShape(
        kOutput, "the output state",
        {batch, node.has(at(LstmInputs::kProjection)) ? outputs : units});
    node.expectShape(kCell, "the cell state", {batch, units});
    if (!LstmInputs::check(node, at(0), kNorms))
      return failure();

    Table sigmoid(node, fixed::sigmoid, kGateBits);
    Expr old = widen(node.rawInput(kCell)), forget = sigmoid(sum(1, 1, old));
    Expr input = node.has(at(0)) ? sigmoid(sum(0, 0, old))
                                 : forget.with(Dim(kOne)) - forget;
    Table tanh(node, fixed::tanh, kGateBits);
    Expr added = input * tanh(sum(2, std::nullopt, old));
    Expr kept = shiftRight(forget * old, 15);
    Expr cell = clip(kept + shiftRight(added, Dim(30 - cellBits)), 16,
                     kCellClip, getScale(kCell), 0);
    Expr shown = sigmoid(sum(3, 2, cell));
    Expr output = finish(shown * Table(node, fixed::tanh, cellBits)(cell))
                      .as(node.getI8Type());
    return node.yield({output, cell.as(node.getI16Type()), output});
  }

private:
  static constexpr size_t kOutput = 18, kCell = 19, kNorms = 20, kCellClip = 24,
                          kProjectionClip = 25, kGateScales = 26,
                          kHiddenZeroPoint = 30, kHiddenScale = 31;

  static size_t at(size_t offset) { return 1 + offset; }
  double getScale(size_t index) const {
    return node.describeInput(index).scale;
  }
  double readScale(size_t index) {
    float value = node.getFloat(index, "a scale");
    return node.require(value > 0, "a scale must be above 0") ? value : 1;
  }
  Expr getVector(size_t index, StringRef role, Dim size) {
    node.expectShape(index, role, {size});
    return widen(node.rawInput(index));
  }

  /// To `bits`, and to the real bound in input `index` if that is above 0.
  Expr clip(Expr x, unsigned bits, size_t index, double step, double zero) {
    double bound = std::trunc(node.getFloat(index, "a clip") / step);
    bound = std::min<double>(bound, UINT16_MAX);
    return saturate(bound > 0 ? x.max(zero - bound).min(zero + bound) : x,
                    bits);
  }

  Expr normalize(Expr z, size_t gate) {
    Type real = node.getF64Type();
    Expr mean = z.sum(1) * 1024 / units;
    Expr squares = z.pow(2).sum(1) * floorDiv(1 << 20, units);
    Expr variance = ((squares - mean.pow(2)) / 0x1p20).max(1);
    // Android keeps this many more bits of the quotient, and rounds again.
    Shape bounds;
    for (int bit = 7; bit < 32; bit += 2)
      bounds.push_back(int64_t{1} << bit);
    Expr extra = widen(variance >= node.integers(node.getI64Type(),
                                                 std::ssize(bounds), bounds))
                     .sum(1);
    Expr spread = (z * 1024 - mean).apply<ShiftLeftOp>(extra).as(real);
    Expr quotient =
        (spread / variance.as(real).pow(0.5) + 0.5).apply<FloorOp>();
    Expr standard = shiftRight(widen(quotient), extra);
    Expr weighted = standard * getVector(kNorms + gate,
                                         "a gate's layer-norm weights", units);
    return saturate(scale(shiftRight(weighted + getBias(gate), 10),
                          getScale(kNorms + gate) * 4096),
                    16);
  }

  Expr getBias(size_t gate) {
    return getVector(at(LstmInputs::kBiases + gate), "a gate's bias", units);
  }

  /// In Q3.12.
  Expr sum(size_t gate, std::optional<size_t> peephole, Expr cell) {
    double step = readScale(kGateScales + gate);
    bool hasNorm = node.has(kNorms + gate);
    auto getTerm = [&](size_t data, size_t weights, bool addsBias) {
      node.expectShape(weights, "a gate's weights",
                       {units, node.getShape(data)[1]});
      Expr rows = centre(node, data);
      Expr products = project(rows, node.rawInput(weights));
      return scale(addsBias ? products + getBias(gate) : products,
                   getScale(weights) * getScale(data) / step);
    };
    Expr z =
        saturate(getTerm(0, at(LstmInputs::kWeights + gate), !hasNorm), 16);
    z = saturate(z + getTerm(kOutput, at(LstmInputs::kRecurrent + gate), false),
                 16);
    if (size_t index = at(LstmInputs::kPeepholes + peephole.value_or(0));
        peephole && node.has(index))
      z = saturate(z + scale(cell * getVector(index, "a peephole", units),
                             getScale(kCell) * getScale(index) / step),
                   16);
    return hasNorm ? normalize(z, gate) : z;
  }

  /// From the Q0.30 product of the output gate and the cell's tanh.
  Expr finish(Expr product) {
    double step = readScale(kHiddenScale);
    Dim zero = node.getInt(kHiddenZeroPoint, "the hidden zero point", INT8_MIN,
                           INT8_MAX);
    Expr hidden = saturate(scale(product, 0x1p-30 / step) + zero, 8);
    size_t weights = at(LstmInputs::kProjection);
    size_t bias = at(LstmInputs::kProjectionBias);
    if (!node.has(weights))
      return hidden;
    node.expectShape(weights, "the projection's weights", {outputs, units});
    Expr rows = (hidden - zero).as(node.getI16Type());
    Expr sums = project(rows, node.rawInput(weights));
    if (node.has(bias))
      sums = sums + getVector(bias, "the projection's bias", outputs);
    double outputZero = node.describeInput(kOutput).zeroPoint;
    return clip(scale(sums, getScale(weights) * step / getScale(kOutput)) +
                    outputZero,
                8, kProjectionClip, getScale(kOutput), outputZero);
  }

  Node &node;
  Dim batch, units, outputs;
};
} // namespace

ArrayRef<OpEntry> getQuantizedLstmOps() {
  static const OpEntry ops[] = {
      {ANEURALNETWORKS_QUANTIZED_16BIT_LSTM, build16BitLstm},
      {ANEURALNETWORKS_QUANTIZED_LSTM,
       [](Node &node) { return QuantizedLstm(node).build(); }},
  };
  return ops;
}

} // namespace nn::nnapi
