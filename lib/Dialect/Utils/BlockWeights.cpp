#include "nn/Dialect/Utils/BlockWeights.h"

using namespace mlir;
using namespace nn;

namespace {
/// A constant of signed or unsigned bytes.
struct Bytes {
  explicit Bytes(Value tensor)
      : data(getConstantElements(tensor)),
        isUnsigned(elementTypeOf(tensor).isUnsignedInteger()) {}
  int operator[](int64_t index) const {
    return isUnsigned ? data.at<uint8_t>(index) : data.at<int8_t>(index);
  }

  ConstantBytes data;
  bool isUnsigned;
};
} // namespace

/// The fewest bits that hold all, and what makes the least of their range 0.
static std::pair<int64_t, int>
chooseCodes(const Bytes &integers, const std::optional<Bytes> &zeroPoints) {
  int least = 0, most = 0;
  for (const Bytes *bytes : {&integers, zeroPoints ? &*zeroPoints : nullptr}) {
    for (int64_t i = 0, count = bytes ? std::ssize(bytes->data.bytes()) : 0;
         i < count; ++i) {
      least = std::min(least, (*bytes)[i]);
      most = std::max(most, (*bytes)[i]);
    }
  }
  int64_t bits = 2;
  auto getOffset = [&] { return integers.isUnsigned ? 0 : 1 << (bits - 1); };
  while (least + getOffset() < 0 || most + getOffset() >= 1 << bits)
    bits *= 2;
  return {bits, getOffset()};
}

Value nn::packBlocks(GraphBuilder &b, Value integers, Value scales,
                     Value zeroPoints, int64_t axis, int64_t blockSize) {
  if (b.hasFailed() || !getConstantElements(integers) ||
      !getConstantElements(scales) || rankOf(integers) != 2 ||
      !elementTypeOf(integers).isInteger(8) || !elementTypeOf(scales).isF32() ||
      !isPackableBlock(blockSize) || dimsOf(integers).product() == 0)
    return {};
  Shape grid(shapeOf(integers));
  int64_t rows = grid[1 - axis], depth = grid[axis];
  int64_t blocks = grid[axis] = llvm::divideCeil(depth, blockSize);
  if (shapeOf(scales) != ArrayRef(grid) || blockSize > 2 * depth + 16 ||
      (zeroPoints && (!getConstantElements(zeroPoints) ||
                      typeOf(zeroPoints) != typeOf(integers).clone(grid))))
    return {};
  auto byRow = [&](Value matrix) {
    return axis == 0 ? b.transpose(matrix, {1, 0}) : matrix;
  };
  Bytes values(integers);
  std::optional<Bytes> zeros;
  if (zeroPoints)
    zeros.emplace(byRow(zeroPoints));
  auto [bits, offset] = chooseCodes(values, zeros);

  Type byte = b.getI8Type();
  int64_t rowBytes = blocks * blockSize * bits / 8;
  ElementsAttr codes = makeElements(
      RankedTensorType::get({rows, rowBytes}, byte),
      [&](MutableArrayRef<char> bytes) {
        // A band of rows at a time, which stays in the caches in either order.
        constexpr int64_t band = 64;
        for (int64_t first = 0; first < rows; first += band)
          for (int64_t k = 0; k < depth; ++k)
            for (int64_t row = first; row < std::min(first + band, rows); ++row)
              bytes[row * rowBytes + (k * bits >> 3)] |= static_cast<char>(
                  (values[axis == 0 ? k * rows + row : row * depth + k] +
                   offset)
                  << (k * bits & 7));
      });
  ElementsAttr shifted;
  if (zeros || offset == 0)
    shifted = makeElements(RankedTensorType::get({rows, blocks}, byte),
                           [&](MutableArrayRef<char> bytes) {
                             for (auto [i, zero] : llvm::enumerate(bytes))
                               zero = static_cast<char>(
                                   (zeros ? (*zeros)[i] : 0) + offset);
                           });
  if (shifted &&
      llvm::all_of(ConstantBytes(shifted).bytes(),
                   [&](uint8_t zero) { return zero == 1 << (bits - 1); }))
    shifted = nullptr;
  return BlockConstantOp::create(
      b, typeOf(integers).clone(b.getF32Type()), bits, blockSize, codes,
      getConstantElements(byRow(scales)), shifted, /*is_transposed=*/axis == 0);
}

ElementsAttr nn::unpackBlocks(BlockConstantOp op) {
  ConstantBytes codes(op.getCodes()), scales(op.getScales());
  std::optional<ConstantBytes> zeros;
  if (op.getZeroPoints())
    zeros.emplace(*op.getZeroPoints());
  int64_t bits = op.getBits(), size = op.getBlockSize(), rows = op.getRows(),
          depth = op.getDepth(), blocks = op.countBlocks();
  bool isTransposed = op.getIsTransposed();
  return makeElements(op.getType(), [&](MutableArrayRef<char> bytes) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t k = 0; k < depth; ++k) {
        int64_t block = row * blocks + k / size;
        int code =
            readCode(codes.bytes().data(), row * blocks * size + k, bits);
        float value =
            scales.at<float>(block) *
            static_cast<float>(
                code - (zeros ? zeros->at<uint8_t>(block) : 1 << (bits - 1)));
        std::memcpy(&bytes[(isTransposed ? k * rows + row : row * depth + k) *
                           sizeof value],
                    &value, sizeof value);
      }
    }
  });
}
