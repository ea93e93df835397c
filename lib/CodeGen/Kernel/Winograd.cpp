#include "Winograd.h"

#include "nn/Dialect/Shape/Estimate.h"
#include "nn/Dialect/Utils/Constants.h"

#include <numeric>

using namespace mlir;
using namespace nn;
using namespace nn::kernel;

Dims Square::getGrid(const Dims &pixels) const {
  auto count = [&](int axis) {
    Dim size = pixels[1 + axis];
    int64_t apart = dilations[axis], span = getPixels(axis) * apart;
    return apart == 1 ? ceilDiv(size, span)
                      : floorDiv(size, span) * apart +
                            minOf(floorMod(size, span), apart);
  };
  return {pixels[0], count(0), count(1)};
}

ArrayRef<double> Square::getPoints() const {
  // In floats, `six` lose less to rounding than the textbook's 1 and 2.
  static constexpr double whole[] = {1, 2}, six[] = {0.625, 1.5},
                          eight[] = {0.5, 1, 2};
  int64_t pairs = getSide() / 2 - 1;
  return pairs == 1 || isInteger ? ArrayRef(whole, pairs)
         : pairs == 2            ? ArrayRef(six)
                                 : eight;
}

/// Of Lagrange's polynomial for each place of a row.
static SmallVector<double> getDivisors(const Square &square) {
  SmallVector<double> points{0};
  for (double point : square.getPoints())
    points.append({point, -point});
  auto divisors = llvm::map_to_vector(points, [&](double point) {
    double divisor = 1;
    for (double other : points)
      divisor *= other == point ? 1 : point - other;
    return divisor;
  });
  // For infinity.
  divisors.push_back(1);
  return divisors;
}

static uint32_t getCommonMultiple(const Square &square) {
  int multiple = 1;
  for (double divisor : getDivisors(square))
    multiple = std::lcm(multiple, static_cast<int>(divisor));
  return multiple;
}

SmallVector<double> Square::getScales() const {
  double numerator = isInteger ? getCommonMultiple(*this) : 1;
  return llvm::map_to_vector(
      getDivisors(*this), [&](double divisor) { return numerator / divisor; });
}

uint32_t Square::getExcess() const {
  uint32_t multiple = getCommonMultiple(*this);
  return isLine() ? multiple : multiple * multiple;
}

bool nn::kernel::fitsWinograd(ConvOp op, Square square) {
  auto [rows, columns] = square.taps;
  ArrayRef<int64_t> packed = shapeOf(op.getWeights());
  Type input = elementTypeOf(op.getInput());
  auto isOne = [](int64_t value) { return value == 1; };
  // More taps or places would take i16 past its range, or cost floats too many
  // digits.
  bool isWide = !square.isInteger && square.isLine();
  return (square.isLine()
              ? rows * columns > 1 && rows * columns <= 7
              : rows == columns &&
                    (rows == 3 || (rows == 5 && !square.isInteger))) &&
         llvm::is_contained({4, 6, isWide ? 8 : 6}, square.getSide()) &&
         (input.isF32() || input.isInteger(8)) &&
         llvm::all_of(op.getStrides(), isOne) &&
         dimsOf(op.getWeights()).isStatic() && packed[0] * packed[1] == 1 &&
         shapeOf(op.getInput())[3] > 0 &&
         shapeOf(op.getInput())[3] % packed[7] == 0 && shapeOf(op).back() > 0;
}

/// A plain convolution skips the padding, which is much of a dilated window.
static double estimateTaps(const WindowAxis &axis) {
  double outputs = estimateSize(axis.getOutputSize()), inside = 0;
  if (axis.dilation == 1 || !axis.inputSize.isStatic())
    return axis.taps;
  for (int64_t tap = 0; tap < axis.taps; ++tap) {
    double first = axis.padBefore - tap * axis.dilation;
    inside += std::clamp(first + axis.inputSize.getStatic(), 0.0, outputs) -
              std::clamp(first, 0.0, outputs);
  }
  return inside / outputs;
}

// In multiply-adds.
double nn::kernel::estimateWinogradShare(ConvOp op, Square square) {
  Dims pixels = getPixels(op);
  if (!pixels[0].isStatic())
    pixels[0] = 1;
  double outputs = llvm::alignTo(shapeOf(op).back(), 8),
         inputs = shapeOf(op.getInput())[3];
  double squares = estimateSize(square.getGrid(pixels).product());
  // A tile starts and ends with about four steps' work, and needs four squares
  // to keep the core busy. The filter's transform is as much work as four more.
  double products = (std::max(squares, 4.0) + 4) * outputs * (inputs + 4);
  double transforms =
      squares * (inputs + outputs) * (square.isInteger ? 10 : 6.4);
  return square.countPlaces() * (products + transforms) /
         (estimateSize(pixels.product()) * estimateTaps(WindowAxis::of(op, 0)) *
          estimateTaps(WindowAxis::of(op, 1)) * outputs * inputs);
}

/// The transforms could turn a larger weight into infinity, and that into NaN.
static bool hasTameFloats(ElementsAttr weights) {
  ConstantBytes data(weights);
  Type type = weights.getElementType();
  return llvm::all_of(llvm::seq(weights.getNumElements()), [&](int64_t i) {
    if (type.isF16())
      return (data.at<uint16_t>(i) & 0x7c00) != 0x7c00;
    return std::abs(type.isF32()
                        ? data.at<float>(i)
                        : std::bit_cast<float>(uint32_t{data.at<uint16_t>(i)}
                                               << 16)) < 1e15F;
  });
}

/// The greatest magnitude of a sum, without the bias.
static int64_t boundSums(ConvOp op, ElementsAttr weights) {
  ConstantBytes data(weights);
  ArrayRef<int64_t> packed = shapeOf(op.getWeights());
  int64_t step = packed[7], panelSize = countElements(packed.drop_front(3));
  std::vector<std::array<int64_t, 2>> sums(packed[2] * kPanelWidth);
  for (int64_t i : llvm::seq(weights.getNumElements())) {
    int weight = data.at<int8_t>(i) + op.getWeightOffset();
    sums[i / panelSize * kPanelWidth + i / step % kPanelWidth][weight < 0] +=
        std::abs(weight);
  }
  int64_t bound = 0;
  for (auto [above, below] : ArrayRef(sums).take_front(shapeOf(op).back()))
    bound =
        std::max(bound, op.getIsUnsigned() ? UINT8_MAX * std::max(above, below)
                                           : -INT8_MIN * (above + below));
  return bound;
}

void nn::kernel::allowWinograd(ConvOp op) {
  ElementsAttr weights = getConstantElements(op.getWeights());
  // With fewer channels, the transforms' vectors are mostly empty.
  if (!weights || std::min(shapeOf(op).back(), shapeOf(op.getInput())[3]) < 8)
    return;
  double least = kMaxWinogradShare;
  for (int64_t tile : {4, 2}) {
    Square square(op, tile);
    if (!fitsWinograd(op, square) ||
        !(estimateWinogradShare(op, square) < least) ||
        !(square.isInteger ? boundSums(op, weights) <= INT32_MAX >>
                                 llvm::countr_zero(square.getExcess())
                           : hasTameFloats(weights)))
      continue;
    least = estimateWinogradShare(op, square);
    op.setWinograd(tile);
  }
}
