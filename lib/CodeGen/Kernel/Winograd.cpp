#include "Winograd.h"

#include "CodeGen/Common/Linalg/LoopSizes.h"

#include "nn/Dialect/Utils/Constants.h"

using namespace mlir;
using namespace nn;
using namespace nn::kernel;

/// Beyond this, the transformed squares go through L3 or memory.
constexpr double kCachedElements = 1 << 20;

ArrayRef<double> nn::kernel::getWinogradPoints(int64_t tile) {
  // These lose less to rounding than the textbook's 1 and 2.
  static constexpr double two[] = {1}, four[] = {0.625, 1.5};
  return tile == 2 ? ArrayRef(two) : ArrayRef(four);
}

/// The transforms could turn a larger weight into infinity, and that into NaN.
static bool hasTameWeights(Value filter) {
  ElementsAttr elements = getConstantElements(filter);
  if (!elements || !elementTypeOf(filter).isF32())
    return false;
  ConstantBytes data(elements);
  return llvm::all_of(llvm::seq(elements.getNumElements()), [&](int64_t i) {
    return std::abs(data.at<float>(i)) < 1e15F;
  });
}

// Costs are cycles of a core with 16 multiply-adds a cycle.
int64_t nn::kernel::chooseWinogradTile(const WindowAxis &rows,
                                       const WindowAxis &columns, Dim images,
                                       Value filter) {
  auto suits = [](const WindowAxis &axis) {
    return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  // With fewer channels, the transforms' vectors are mostly empty.
  if (!suits(rows) || !suits(columns) ||
      std::min(shapeOf(filter)[0], shapeOf(filter)[3]) < 8)
    return 0;
  double outputs = llvm::alignTo(shapeOf(filter)[0], 8),
         inputs = shapeOf(filter)[3];
  double batch = images.isStatic() ? images.getStatic() : 1;
  auto estimate = [&](int64_t tile, double places) {
    double squares = batch * estimateSize(ceilDiv(rows.getOutputSize(), tile)) *
                     estimateSize(ceilDiv(columns.getOutputSize(), tile));
    // Each tile of a product starts and ends with about four steps' work.
    double products =
        squares * places * outputs * (inputs + (tile > 1 ? 4 : 0)) / 16;
    double transformed = tile == 1 ? 0 : squares * places * (inputs + outputs);
    double transforms =
        transformed * (transformed < kCachedElements ? 0.4 : 0.8);
    double streaming = places * inputs * outputs * sizeof(float) / 4;
    return std::max(products, streaming) + std::min(products, streaming) / 4 +
           transforms;
  };
  int64_t best = 0;
  // It must win clearly, since it also costs memory and accuracy.
  double least = 0.8 * estimate(1, 9);
  for (int64_t tile : {2, 4})
    if (double cycles = estimate(tile, (tile + 2) * (tile + 2)); cycles < least)
      std::tie(best, least) = std::pair(tile, cycles);
  return best && hasTameWeights(filter) ? best : 0;
}

Dim nn::kernel::chooseWinogradStrip(Dim squares, int64_t tile, Value filter) {
  // Each strip reads all of the weights again.
  constexpr int64_t minSquares = 768;
  int64_t elements =
      (tile + 2) * (tile + 2) * (shapeOf(filter)[0] + shapeOf(filter)[3]);
  int64_t most = std::max<int64_t>(minSquares, kCachedElements / elements);
  // Equal strips, since the last one is moved back to be whole.
  return ceilDiv(squares, maxOf(ceilDiv(squares, most), 1));
}

/// For each point, the weights of a filter's three taps. They also divide by
/// what interpolation needs, so that the other transforms do not have to.
static SmallVector<std::array<double, 3>> getFilterTransform(int64_t tile) {
  SmallVector<double> points{0};
  for (double point : getWinogradPoints(tile))
    points.append({point, -point});
  SmallVector<std::array<double, 3>> rows;
  for (double point : points) {
    double divisor = 1;
    for (double other : points)
      divisor *= other == point ? 1 : point - other;
    rows.push_back({1 / divisor, point / divisor, point * point / divisor});
  }
  rows.push_back({0, 0, 1});
  return rows;
}

Value nn::kernel::packWinogradFilter(GraphBuilder &b, Value filter,
                                     int64_t tile) {
  int64_t outputs = shapeOf(filter)[0], inputs = shapeOf(filter)[3],
          side = tile + 2;
  int64_t panels = llvm::divideCeil(outputs, kPanelWidth);
  auto type = RankedTensorType::get(
      {1, side * side, panels, 1, 1, inputs, kPanelWidth, 1}, b.getF32Type());
  auto transform = getFilterTransform(tile);
  ConstantBytes data(getConstantElements(filter));
  auto fill = [&](MutableArrayRef<char> bytes) {
    // One pair of channels for each element of a group, in the packed order.
    for (int64_t pair = 0, pairs = panels * inputs * kPanelWidth; pair < pairs;
         ++pair) {
      int64_t input = pair / kPanelWidth % inputs;
      int64_t output =
          pair / kPanelWidth / inputs * kPanelWidth + pair % kPanelWidth;
      if (output >= outputs)
        continue;
      std::array<double, 9> taps;
      for (int tap = 0; tap < 9; ++tap)
        taps[tap] = data.at<float>((output * 9 + tap) * inputs + input);
      char *next = &bytes[pair * sizeof(float)];
      for (auto [top, middle, bottom] : transform) {
        std::array<double, 3> row;
        for (int x = 0; x < 3; ++x)
          row[x] = top * taps[x] + middle * taps[3 + x] + bottom * taps[6 + x];
        for (auto [left, centre, right] : transform) {
          float value = left * row[0] + centre * row[1] + right * row[2];
          std::memcpy(std::exchange(next, next + pairs * sizeof(float)), &value,
                      sizeof value);
        }
      }
    }
  };
  return b.constant(type, makeElements(type, fill));
}
