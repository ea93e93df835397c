#include "Import/ONNX/Ops/Utils/Quantized.h"

#include "Import/ONNX/OpTable.h"
#include "nn/Dialect/Utils/BlockWeights.h"
#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/Quantization.h"
#include "nn/Dialect/Utils/QuantizedWeights.h"

using namespace mlir;

namespace nn::onnx {

static bool isSingle(Value parameter) {
  return dimsOf(parameter).product() == 1;
}

/// A scale or zero point, shaped to broadcast to `shape`.
static Expr spread(Node &node, Value parameter, StringRef role,
                   const Encoding &encoding, const Dims &shape) {
  Expr given(node, parameter);
  if (isSingle(parameter))
    return given.reshape({});
  // The products' operands may have theirs shaped already.
  if (encoding.blockSize == 0 && rankOf(parameter) > 1)
    return given;
  FailureOr<int64_t> axis = node.resolveAxis(encoding.axis, shape.size());
  if (failed(axis))
    return {node, {}};
  Dim size = shape[*axis];
  // A list of dynamic length may turn out to have one element.
  if (encoding.blockSize == 0 && !dimsOf(given).isStatic())
    given = given.broadcast({size});
  if (encoding.blockSize == 0)
    return given.with(node.withShape(given, role, {size}))
        .reshape(Dims{size}.join(Dims(shape.size() - 1 - *axis, 1)));
  Dims blocks = shape;
  blocks[*axis] = ceilDiv(size, encoding.blockSize);
  Dims repeated = blocks, whole = blocks;
  repeated.insert(repeated.begin() + *axis + 1,
                  minOf(size, encoding.blockSize));
  whole[*axis] *= repeated[*axis + 1];
  given = given.with(node.withShape(given, role, blocks));
  return given.expand(*axis + 1).broadcast(repeated).reshape(whole).slice(
      *axis, 0, size);
}

/// With a scale of 1. Nothing, after an error, for a type that is no integer.
static std::optional<Quantization> getStorage(Node &node, DataType type) {
  auto element =
      dyn_cast_if_present<IntegerType>(getElementType(type, node.getContext()));
  if (!element || element.getWidth() < 8 || element.getWidth() > 32) {
    node.refuse() << "takes integers of 4 to 32 bits as quantised values, not "
                  << getTypeName(type);
    return std::nullopt;
  }
  if (type == DataType::Int4)
    return Quantization{element, -8, 7};
  return type == DataType::UInt4 ? Quantization{element, 0, 15}
                                 : Quantization::storedAs(element);
}

/// Nothing unless the encoding is constant, and one that a type can hold.
static std::optional<Quantization>
asType(Quantization type, const Encoding &encoding, const Dims &shape) {
  auto scales = readConstant(encoding.scale);
  auto zeroPoints = encoding.zeroPoint ? readConstant(encoding.zeroPoint)
                                       : SmallVector<double>{0};
  if (!scales || !zeroPoints || scales->empty() || zeroPoints->empty() ||
      !llvm::all_of(
          *scales,
          [](float scale) { return scale > 0 && std::isnormal(scale); }) ||
      !llvm::all_of(*zeroPoints, [&](double zero) {
        return zero >= type.min && zero <= type.max;
      }))
    return std::nullopt;
  size_t count = std::max(scales->size(), zeroPoints->size());
  if (count > 1) {
    int64_t rank = std::ssize(shape),
            axis = encoding.axis + (encoding.axis < 0 ? rank : 0);
    auto fits = [&](Value list) {
      return !list || isSingle(list) || dimsOf(list) == Dims{shape[axis]};
    };
    if (encoding.blockSize || axis < 0 || axis >= rank ||
        !fits(encoding.scale) || !fits(encoding.zeroPoint))
      return std::nullopt;
    type.axis = axis;
  }
  scales->resize(count, scales->front());
  zeroPoints->resize(count, zeroPoints->front());
  type.scales = *scales;
  type.zeroPoints.assign(zeroPoints->begin(), zeroPoints->end());
  return type;
}

Expr decode(Node &node, Value stored, const Encoding &encoding, DataType type) {
  if (node.hasFailed())
    return {node, {}};
  if (!stored || !encoding.scale) {
    node.error() << "lacks a quantised input or its scale";
    return {node, {}};
  }
  std::optional<Quantization> storage = getStorage(
      node,
      type == DataType::Undefined ? getDataType(elementTypeOf(stored)) : type);
  if (!storage)
    return {node, {}};
  Dims shape = dimsOf(stored);
  std::optional<Quantization> known = asType(*storage, encoding, shape);
  if (known && (!known->isForConstantsOnly() || getConstantElements(stored)))
    return {node, dequantize(node, reinterpretAsQuantized(node, stored,
                                                          known->getType()))};
  if (shape.size() == 2 && encoding.axis >= -2 && encoding.axis < 2)
    if (Value packed =
            packBlocks(node, stored, encoding.scale, encoding.zeroPoint,
                       encoding.axis & 1, encoding.blockSize))
      return {node, packed};
  Expr steps = Expr(node, stored).toReal();
  if (encoding.zeroPoint)
    steps = steps -
            spread(node, encoding.zeroPoint, "the zero point", encoding, shape)
                .toReal();
  return steps.with(node.withShape(
      steps * spread(node, encoding.scale, "the scale", encoding, shape),
      "the scaled input", shape));
}

/// A 16-bit quotient is the float32 one, rounded again.
static Expr divideIn(DataType precision, Expr real, Value scale) {
  auto round = [&](Value x) {
    Expr rounded = real.with(roundTo(real.getBuilder(), x, precision));
    return precision == DataType::Double ? rounded : rounded.toReal();
  };
  return round(round(real) / round(scale));
}

static Value roundToStorage(Expr quotient, Value zeroPoint,
                            const Quantization &storage) {
  Expr steps = quotient.apply<RoundOp>().toReal();
  if (zeroPoint)
    steps = steps + steps.with(zeroPoint).toReal();
  // The cast saturates, but integers of 4 bits lie in a wider type.
  if (storage.max - storage.min < UINT8_MAX)
    steps =
        steps.with(steps.getBuilder().clamp(steps, storage.min, storage.max));
  return steps.as(storage.storage);
}

Value encode(Node &node, Value real, const Encoding &encoding, DataType type) {
  if (!node.hasFailed() && !encoding.scale)
    node.error() << "lacks its result's scale";
  std::optional<Quantization> storage =
      node.hasFailed() ? std::nullopt : getStorage(node, type);
  if (!storage)
    return {};
  Dims shape = dimsOf(real);
  std::optional<Quantization> known = asType(*storage, encoding, shape);
  // The arithmetic folds for weights that are stored as floats.
  if (known && !known->isForConstantsOnly() && !getConstantElements(real) &&
      encoding.precision == DataType::Float)
    return node.makeAs<StorageCastOp>(known->storage,
                                      quantize(node, real, known->getType()));
  Value scale =
      spread(node, encoding.scale, "the scale", encoding, shape).toReal();
  Value zeroPoint =
      encoding.zeroPoint
          ? spread(node, encoding.zeroPoint, "the zero point", encoding, shape)
          : Value();
  return node.withShape(
      roundToStorage(divideIn(encoding.precision, {node, real}, scale),
                     zeroPoint, *storage),
      "the scaled input", shape);
}

std::pair<Value, Encoding> encodeDynamically(Expr real) {
  Quantization storage = Quantization::storedAs(
      real.getBuilder().getIntegerType(8, /*isSigned=*/false));
  Expr low = real.reduceAll(Reduction::Min).min(0),
       high = real.reduceAll(Reduction::Max).max(0);
  Expr scale = ((high - low) / Dim(storage.max)).where(high > low, 1);
  Value zeroPoint = roundToStorage(-low / scale, {}, storage);
  return {roundToStorage(real / scale, zeroPoint, storage), {scale, zeroPoint}};
}

static Encoding readEncoding(Node &node) {
  Encoding encoding = Encoding::read(node, 1, node.getInt("axis", 1));
  encoding.blockSize = node.getInt("block_size");
  (void)node.checkAtLeast(encoding.blockSize, "block_size", 0);
  return encoding;
}

/// From opset 23 it defaults to the scale's type, if that is a float. Before,
/// ONNX Runtime divides in float32.
static DataType readPrecision(Node &node) {
  constexpr std::array choices{DataType::Float, DataType::Float16,
                               DataType::BFloat16, DataType::Double};
  if (node.getOpset() < 23)
    return DataType::Float;
  auto stated = static_cast<DataType>(node.getInt("precision"));
  DataType type =
      stated == DataType::Undefined ? node.getStoredType(1) : stated;
  if (llvm::is_contained(choices, type))
    return type;
  if (type == stated)
    node.refuse() << "cannot divide in " << getTypeName(type);
  return DataType::Float;
}

static LogicalResult buildQuantizeLinear(Node &node) {
  auto stated = static_cast<DataType>(node.getInt("output_dtype"));
  DataType type = node.input(2)                   ? node.getStoredType(2)
                  : stated == DataType::Undefined ? DataType::UInt8
                                                  : stated;
  if (stated != DataType::Undefined && stated != type)
    return node.refuse() << "has the output_dtype " << getTypeName(stated)
                         << ", but a zero point of " << getTypeName(type);
  // It is for 8-bit floats, which are refused.
  node.ignore({"saturate"});
  Encoding encoding = readEncoding(node);
  encoding.precision = readPrecision(node);
  Value stored =
      encode(node, Expr(node, node.input(0)).toReal(), encoding, type);
  return node.yieldOperands(
      Operand(stored, isHeldWider(type) ? type : DataType::Undefined));
}

static LogicalResult buildDequantizeLinear(Node &node) {
  Expr real =
      decode(node, node.input(0), readEncoding(node), node.getStoredType(0));
  if (node.getInt("output_dtype") == 0)
    return node.yield(Value(real));
  Type element = node.getElement("output_dtype", DataType::Float);
  node.keepPrecision(0);
  return element ? node.yield(Value(real.as(element))) : failure();
}

static LogicalResult buildDynamicQuantizeLinear(Node &node) {
  auto [stored, encoding] =
      encodeDynamically(Expr(node, node.input(0)).toReal());
  return node.yield({stored, encoding.scale, encoding.zeroPoint});
}

ArrayRef<OpEntry> getQuantizationOps() {
  constexpr StringLiteral kTypes = "Integers of 4 bits or more";
  static const OpEntry ops[] = {
      {"DequantizeLinear", {2, 3}, buildDequantizeLinear, Floats::Wide, kTypes},
      {"DynamicQuantizeLinear", {1, 1, 3}, buildDynamicQuantizeLinear},
      {"QuantizeLinear", {2, 3}, buildQuantizeLinear, Floats::Wide, kTypes},
      {"DequantizeLinear",
       {2, 3},
       buildDequantizeLinear,
       Floats::Wide,
       kTypes,
       kMicrosoft},
      {"QuantizeLinear",
       {2, 3},
       buildQuantizeLinear,
       Floats::Wide,
       kTypes,
       kMicrosoft},
  };
  return ops;
}

} // namespace nn::onnx
