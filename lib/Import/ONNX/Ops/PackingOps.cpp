// Ops on codes that are packed into words, the least significant bits first.

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Indices.h"
#include "Import/ONNX/Ops/Utils/MatMul.h"
#include "Import/ONNX/Ops/Utils/RunTimeAxes.h"
#include "nn/Builders/Expr.h"

using namespace mlir;

namespace nn::onnx {

/// Cuts the last axis to `count`, or extends it with zeros.
static Expr withLength(Expr x, Dim count) {
  if (!x)
    return x;
  Dims low(rankOf(x), 0), high = low;
  high.back() = count - dimsOf(x).back();
  return x.with(padOrCrop(x.getBuilder(), x, low, high, {}));
}

/// 1, `radix`, its square ..., in the type of `x`.
static Value listPowers(Expr x, int64_t radix, int64_t count) {
  Shape powers{1};
  while (std::ssize(powers) < count)
    powers.push_back(powers.back() * radix);
  return x.getBuilder().integers(elementTypeOf(x), count, powers);
}

/// Each number on the last axis becomes its `count` lowest digits.
static Expr splitDigits(Expr x, int64_t radix, int64_t count) {
  if (!x)
    return x;
  Dims shape = dimsOf(x);
  shape.back() *= count;
  return (x.expand(rankOf(x)) / listPowers(x, radix, count) % Dim(radix))
      .reshape(shape);
}

/// The reverse. Zeros fill the last number up.
static Expr joinDigits(Expr x, int64_t radix, int64_t count) {
  if (!x)
    return x;
  Dims shape = dimsOf(x);
  shape.back() = ceilDiv(shape.back(), count);
  Expr groups =
      withLength(x, shape.back() * count).reshape(shape.join({count}));
  return (groups * listPowers(x, radix, count)).sum(rankOf(x)).reshape(shape);
}

namespace {
/// A group of codes is the digits of one number, which takes `bits`.
struct Grouping {
  static FailureOr<Grouping> read(Node &node) {
    if (node.has("bits")) {
      int64_t bits = node.getInt("bits");
      if (bits < 1 || bits > 8)
        return node.error() << "needs 1 to 8 bits, not " << bits;
      return Grouping{1 << bits, 1, bits};
    }
    int64_t radix = node.getInt("radix"), size = node.getInt("group_size"),
            numbers = 1;
    bool isValid = radix >= 2 && radix <= 256 && size >= 1;
    for (int64_t digit = 0; isValid && digit < size; ++digit)
      isValid = !llvm::MulOverflow(numbers, radix, numbers);
    if (!isValid)
      return node.error() << "needs 'bits', or else a radix from 2 to 256 "
                             "whose power of group_size is below 2^63";
    return Grouping{radix, size, llvm::Log2_64_Ceil(numbers)};
  }

  int64_t radix, size, bits;
};
} // namespace

static FailureOr<int64_t> getWordBits(Node &node, Type word) {
  if (word && (word.isUnsignedInteger(8) || word.isUnsignedInteger(32)))
    return word.getIntOrFloatBitWidth();
  return node.refuse() << "packs into uint8 or uint32";
}

/// `convert` works on the last axis of int64 numbers.
static LogicalResult
convertAlongAxis(Node &node, Type result,
                 function_ref<Expr(Expr, const Grouping &)> convert) {
  int64_t last = rankOf(node.input(0)) - 1;
  FailureOr<int64_t> axis = node.getAxis(-1, last + 1);
  FailureOr<Grouping> grouping = Grouping::read(node);
  if (failed(axis) || failed(grouping) || node.hasFailed())
    return failure();
  Expr rows(node, withAxisMoved(node, node.input(0), *axis, last));
  rows = convert(rows.as(node.getI64Type()), *grouping).as(result);
  return node.yield(withAxisMoved(node, rows, last, *axis));
}

static LogicalResult buildPack(Node &node) {
  Type word = node.getElement("output_type", DataType::UInt8);
  FailureOr<int64_t> wordBits = getWordBits(node, word);
  if (failed(wordBits))
    return failure();
  return convertAlongAxis(node, word, [&](Expr codes, const Grouping &group) {
    Expr numbers = joinDigits(codes, group.radix, group.size);
    return joinDigits(splitDigits(numbers, 2, group.bits), 2, *wordBits);
  });
}

static LogicalResult buildUnpack(Node &node) {
  FailureOr<int64_t> wordBits = getWordBits(node, elementTypeOf(node.input(0)));
  FailureOr<Dim> given = node.readScalar(1, "count");
  if (failed(wordBits) || failed(given))
    return failure();
  Dim count = requireSize(node, *given, "count");
  Type code = node.getIntegerType(8, /*isSigned=*/false);
  return convertAlongAxis(node, code, [&](Expr words, const Grouping &group) {
    Dim bits = ceilDiv(count, group.size) * group.bits;
    Dim needed = ceilDiv(bits, *wordBits);
    node.checkRange(dimsOf(words).back(), needed, needed,
                    "the number of words");
    Expr numbers = joinDigits(
        withLength(splitDigits(words, 2, *wordBits), bits), 2, group.bits);
    return withLength(splitDigits(numbers, group.radix, group.size), count);
  });
}

ArrayRef<OpEntry> getPackingOps() {
  static const OpEntry ops[] = {
      {"Pack", {1}, buildPack},
      {"Unpack", {2}, buildUnpack},
  };
  return ops;
}

} // namespace nn::onnx
