// Ops that change the type of elements, to and from complex numbers too.

#include "Import/TFLite/OpTable.h"
#include "Import/TFLite/Reader/StoredTypes.h"
#include "nn/Builders/Fourier.h"
#include "nn/Builders/Numeric.h"
#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/Quantization.h"

using namespace mlir;

namespace nn::tflite {

/// Casts take no notice of scales.
static Type getRawResultElement(Node &node) {
  Type element = node.getResultType(0).getElementType();
  std::optional<Quantization> quantized = Quantization::of(element);
  return quantized ? quantized->storage : element;
}

static LogicalResult buildCast(Node &node) {
  Value input = node.rawInput(0);
  Type element = getRawResultElement(node);
  if (TensorType type = node.getStoredResult(0).type(); getPackedBits(type)) {
    int64_t count = 1 << *getPackedBits(type),
            least = type == TensorType::UINT4 ? 0 : -count / 2;
    input = node.clamp(node.convert(input, node.getF32Type()), least,
                       least + count - 1);
  }
  if (!input || elementTypeOf(input) == element)
    return node.yield(input);
  if (isComplex(input))
    input = splitComplex(node, input).real;
  if (!isa<ComplexType>(element))
    return node.yield(node.convert(input, element));
  return node.yield(
      joinComplex(node, {node.convert(input, node.getF32Type()), Value()}));
}

/// Widening a float16 would change the bits of a NaN.
static Value getUnwidenedHalves(Node &node) {
  Value input = node.input(0);
  ArrayRef<char> stored = node.getFile().getData(node.getStoredInput(0));
  if (getConstantElements(input) && !stored.empty())
    return node.constant(typeOf(input).clone(node.getI16Type()), stored);
  return node.convert(node.getStoredValue(0), node.getF16Type());
}

static LogicalResult buildBitcast(Node &node) {
  for (TensorType type :
       {node.getStoredInput(0).type(), node.getStoredResult(0).type()})
    if (isHeldWider(type))
      return node.error() << getTypeName(type) << " is not supported";
  bool isHalf = node.getStoredInput(0).type() == TensorType::FLOAT16;
  Value input = isHalf ? getUnwidenedHalves(node) : node.rawInput(0);
  if (!input)
    return failure();
  Type element = getRawResultElement(node);
  int64_t parts =
      getElementBytes(element) / getElementBytes(elementTypeOf(input));
  if (parts > 1 && (rankOf(input) == 0 || shapeOf(input).back() != parts))
    return node.error() << "the last axis of " << formatList(shapeOf(input))
                        << " must have size " << parts << " to make a "
                        << element;
  return node.yield(reinterpret(node, input, element));
}

static FailureOr<ComplexParts> getParts(Node &node) {
  if (!isComplex(node.input(0)))
    return node.error() << "the input must be complex64, not "
                        << elementTypeOf(node.input(0));
  return splitComplex(node, node.input(0));
}

template <Value ComplexParts::*part>
static LogicalResult buildPart(Node &node) {
  FailureOr<ComplexParts> parts = getParts(node);
  return failed(parts) ? failure() : node.yield((*parts).*part);
}

/// Scales the parts by the larger one, so that their squares cannot overflow.
static LogicalResult buildComplexAbs(Node &node) {
  FailureOr<ComplexParts> parts = getParts(node);
  if (failed(parts))
    return failure();
  Value x = node.make<AbsOp>(parts->real);
  Value y = node.make<AbsOp>(parts->imaginary);
  Value larger = node.make<MaxOp>(x, y);
  using Limits = std::numeric_limits<float>;
  Value ratio =
      node.make<DivOp>(node.clamp(node.make<MinOp>(x, y), 0, Limits::max()),
                       node.clamp(larger, Limits::min(), INFINITY));
  Value sum = node.make<AddOp>(node.make<MulOp>(ratio, ratio), node.scalar(1));
  return node.yield(node.make<MulOp>(larger, node.make<SqrtOp>(sum)));
}

static LogicalResult buildRfft2D(Node &node) {
  Value input = node.input(0);
  FailureOr<Dims> lengths = node.getDims(1, "the lengths", 2);
  if (failed(lengths) || failed(node.checkMinRank(input, "the input", 2)) ||
      failed(node.requireAtMost({1, 1}, *lengths,
                                "the lengths " + formatList(*lengths) +
                                    " must be at least 1")))
    return failure();
  int64_t last = rankOf(input) - 1;
  Dims none(last + 1, 0), extra = none;
  for (int axis : {0, 1})
    extra[last - 1 + axis] = (*lengths)[axis] - dimsOf(input)[last - 1 + axis];
  ComplexParts x = transformFourier(
      node, {padOrCrop(node, input, none, extra, Value()), Value()});

  // The other half of a real signal's spectrum only mirrors this one.
  Dim bins = floorDiv((*lengths)[1], 2) + 1;
  x = {sliceAxis(node, x.real, last, 0, bins),
       sliceAxis(node, x.imaginary, last, 0, bins)};
  Shape swap = moveAxis(last + 1, last, last - 1);
  auto transpose = [&](ComplexParts parts) {
    return ComplexParts{node.transpose(parts.real, swap),
                        node.transpose(parts.imaginary, swap)};
  };
  if ((*lengths)[0] != 1)
    x = transpose(transformFourier(node, transpose(x)));
  return node.yield(joinComplex(node, x));
}

ArrayRef<OpEntry> getConversionOps() {
  static const OpEntry ops[] = {
      {"BITCAST", {1}, buildBitcast},
      {"CAST", {1}, buildCast, "A float saturates in an integer; NaN gives 0"},
      {"COMPLEX_ABS", {1}, buildComplexAbs},
      {"IMAG", {1}, buildPart<&ComplexParts::imaginary>},
      {"REAL", {1}, buildPart<&ComplexParts::real>},
      {"RFFT2D", {2}, buildRfft2D},
  };
  return ops;
}

} // namespace nn::tflite
