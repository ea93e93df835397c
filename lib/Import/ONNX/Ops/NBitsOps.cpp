// ONNX Runtime's ops on weights of a few bits, with a scale for each block.

#include "Import/ONNX/Ops/Utils/Quantized.h"

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Indices.h"
#include "Import/ONNX/Ops/Utils/MatMul.h"
#include "nn/Builders/Indexing.h"
#include "nn/Dialect/Utils/BlockWeights.h"

using namespace mlir;

namespace nn::onnx {

/// [rows, count] from the bytes of `packed`, where each row begins a new one.
static Expr unpackRows(Expr packed, int64_t bits, Dim rows, Dim count) {
  GraphBuilder &b = packed.getBuilder();
  int64_t perByte = 8 / bits;
  Dim bytes = ceilDiv(count, perByte);
  Expr shifts = Expr(b, b.iota(perByte)) * Dim(bits);
  return packed.reshape({rows, bytes, 1})
      .toIndex()
      .apply<ShiftRightOp>(shifts)
      .apply<AndOp>(Dim((1 << bits) - 1))
      .reshape({rows, bytes * perByte})
      .slice(1, 0, count);
}

namespace {
/// A matrix whose rows are cut into blocks. The zero points may be null.
struct PackedMatrix {
  Value codes, scales, zeroPoints;
  int64_t bits, blockSize;
  Dim rows, depth;
  bool allowsRounding = false;
};
} // namespace

/// Null unless all is constant, and the zero points are codes too.
static Value keepPacked(Node &node, const PackedMatrix &matrix) {
  auto isBytes = [](Value tensor, Dim count) {
    return getConstantElements(tensor) &&
           elementTypeOf(tensor).isUnsignedInteger(8) &&
           dimsOf(tensor).product() == count;
  };
  if (node.hasFailed() || !isPackableBlock(matrix.blockSize) ||
      !Dims{matrix.rows, matrix.depth}.isStatic() ||
      matrix.rows * matrix.depth == 0)
    return {};
  int64_t rows = matrix.rows.getStatic(),
          blocks = ceilDiv(matrix.depth, matrix.blockSize).getStatic(),
          rowBytes = blocks * matrix.blockSize * matrix.bits / 8,
          zeroBytes = llvm::divideCeil(blocks * matrix.bits, 8);
  if (!isBytes(matrix.codes, Dim(rows) * rowBytes) ||
      !getConstantElements(matrix.scales) ||
      !elementTypeOf(matrix.scales).isF32() ||
      dimsOf(matrix.scales).product() != rows * blocks ||
      (matrix.zeroPoints && !isBytes(matrix.zeroPoints, rows * zeroBytes)))
    return {};
  ElementsAttr zeros;
  if (matrix.zeroPoints) {
    ConstantBytes packed(getConstantElements(matrix.zeroPoints));
    zeros = makeElements(typeOf(matrix.codes).clone({rows, blocks}),
                         [&](MutableArrayRef<char> bytes) {
                           for (auto [i, zero] : llvm::enumerate(bytes))
                             zero = static_cast<char>(readCode(
                                 &packed.bytes()[i / blocks * zeroBytes],
                                 i % blocks, matrix.bits));
                         });
  }
  return BlockConstantOp::create(
      node, getTensorType({rows, matrix.depth}, node.getF32Type()), matrix.bits,
      matrix.blockSize,
      reshapeElements(getConstantElements(matrix.codes), {rows, rowBytes}),
      reshapeElements(getConstantElements(matrix.scales), {rows, blocks}),
      zeros, /*is_transposed=*/false, matrix.allowsRounding);
}

static Expr unpack(Node &node, const PackedMatrix &matrix) {
  if (Value packed = keepPacked(node, matrix))
    return {node, packed};
  Dim rows = matrix.rows, size = matrix.blockSize,
      blocks = ceilDiv(matrix.depth, size);
  Dims perBlock{rows, blocks, 1};
  Expr codes =
      unpackRows({node, matrix.codes}, matrix.bits, rows, blocks * size)
          .toReal()
          .reshape({rows, blocks, size});
  Expr zeros(node, matrix.zeroPoints);
  if (zeros && !isFloat(zeros))
    zeros = unpackRows(zeros, matrix.bits, rows, blocks).toReal();
  zeros = zeros ? zeros.reshape(perBlock) : codes.with(1 << (matrix.bits - 1));
  return ((codes - zeros) * node.reshape(matrix.scales, perBlock))
      .reshape({rows, blocks * size})
      .slice(1, 0, matrix.depth);
}

static LogicalResult checkBits(Node &node, int64_t bits) {
  if (bits == 2 || bits == 4 || bits == 8)
    return success();
  return node.refuse() << "needs 2, 4 or 8 bits, not " << bits;
}

static LogicalResult buildMatMulNBits(Node &node) {
  constexpr int64_t int8Level = 4;
  int64_t bits = node.getInt("bits", 4), size = node.getInt("block_size"),
          depth = node.getInt("K"), columns = node.getInt("N");
  if (node.getFlag("weight_prepacked"))
    return node.refuse() << "weight_prepacked is not supported";
  if (failed(checkBits(node, bits)) ||
      failed(
          node.checkAtLeast({size, depth, columns}, "block_size, K and N", 1)))
    return failure();
  Expr weights = unpack(node, {node.input(1), node.input(2), node.input(3),
                               bits, size, columns, depth,
                               node.getInt("accuracy_level") == int8Level});
  Expr result(node,
              multiplyMatrices(node, node.input(0), weights.transpose({1, 0})));
  return node.yield(Value(node.input(5) ? result + node.input(5) : result));
}

static LogicalResult buildGatherBlockQuantized(Node &node) {
  Value data = node.input(0), indices = node.input(1);
  int64_t bits = node.getInt("bits", 4), size = node.getInt("block_size", 128);
  FailureOr<int64_t> axis = node.resolveAxis(node.getInt("gather_axis"),
                                             rankOf(data)),
                     blockAxis = node.resolveAxis(
                         node.getInt("quantize_axis", 1), rankOf(data));
  if (failed(axis) || failed(blockAxis) || failed(checkBits(node, bits)) ||
      failed(node.checkAtLeast(size, "block_size", 1)))
    return failure();
  Dims shape = dimsOf(data);
  Expr table(node, {});
  if (node.getStoredType(0) != DataType::UInt8) {
    table = decode(node, data, {node.input(2), node.input(3), *blockAxis, size},
                   node.getStoredType(0));
  } else if (*blockAxis + 1 != rankOf(data)) {
    return node.refuse()
           << "needs the blocks of uint8 data along its last axis";
  } else {
    Dim rows = shape.dropBack().product(), rowBytes = shape.back();
    shape.back() *= 8 / bits;
    Dim missing = ceilDiv(shape.back(), size) * size * bits - 8 * rowBytes;
    data = node.padWithZeros(node.reshape(data, {rows, rowBytes}), {0, 0},
                             {0, ceilDiv(missing, 8)});
    table = unpack(node, {data, node.input(2), node.input(3), bits, size, rows,
                          shape.back()})
                .reshape(shape);
  }
  Expr places(node, toIndices(node, indices));
  Value rows = take(node, table,
                    (places + shape[*axis]).where(places < 0, places), *axis);
  return node.yield(
      node.convert(rows, elementTypeOf(node.getOperand(2).tensor)));
}

ArrayRef<OpEntry> getNBitsOps() {
  static const OpEntry ops[] = {
      microsoft("GatherBlockQuantized", {3, 4}, buildGatherBlockQuantized),
      microsoft("MatMulNBits", {3, 6}, buildMatMulNBits, "No `g_idx`"),
  };
  return ops;
}

} // namespace nn::onnx
