#include "Versions.h"

#include "Reflection.h"

using namespace mlir;

namespace nn::tflite {

/// The newest version of each operator in LiteRT 2.4, where that is above 1.
static int getNewestVersion(BuiltinOperator op) {
  using enum BuiltinOperator;
  static const std::pair<int, SmallVector<BuiltinOperator>> versions[] = {
      {2,
       {COS,
        DEPTH_TO_SPACE,
        DIV,
        EXP,
        FAKE_QUANT,
        FLOOR_MOD,
        L2_NORMALIZATION,
        LEAKY_RELU,
        LESS_EQUAL,
        LOG,
        LOG_SOFTMAX,
        RANGE,
        REDUCE_PROD,
        SELECT_V2,
        SIGN,
        SIN,
        SPACE_TO_DEPTH,
        SQRT,
        SQUARED_DIFFERENCE,
        SQUEEZE,
        SUM,
        WHERE}},
      {3,
       {ARG_MAX,
        ARG_MIN,
        AVERAGE_POOL_2D,
        BIDIRECTIONAL_SEQUENCE_LSTM,
        BIDIRECTIONAL_SEQUENCE_RNN,
        FLOOR_DIV,
        GELU,
        GREATER,
        GREATER_EQUAL,
        LESS,
        LOGISTIC,
        MAX_POOL_2D,
        MEAN,
        MIRROR_PAD,
        REDUCE_MAX,
        REDUCE_MIN,
        RELU,
        RELU6,
        RNN,
        RSQRT,
        SPARSE_TO_DENSE,
        SPLIT_V,
        TANH,
        TILE,
        TOPK_V2,
        UNIDIRECTIONAL_SEQUENCE_RNN}},
      {4,
       {BATCH_TO_SPACE_ND, LSTM, MAXIMUM, MINIMUM, NOT_EQUAL, RESIZE_BILINEAR,
        RESIZE_NEAREST_NEIGHBOR, REVERSE_V2, SELECT, SOFTMAX, SPACE_TO_BATCH_ND,
        SVDF, UNIDIRECTIONAL_SEQUENCE_LSTM}},
      {5,
       {ABS, BATCH_MATMUL, BROADCAST_TO, EQUAL, FILL, PACK, SPLIT, SUB,
        TRANSPOSE_CONV}},
      {6,
       {ADD, DYNAMIC_UPDATE_SLICE, EMBEDDING_LOOKUP, GATHER_ND, PAD, PADV2,
        QUANTIZE, UNPACK}},
      {7, {CONCATENATION, DEPTHWISE_CONV_2D}},
      {8, {CONV_2D, GATHER, MUL, SLICE, STRIDED_SLICE}},
      {9, {TRANSPOSE}},
      {10, {CAST, DEQUANTIZE}},
      {17, {FULLY_CONNECTED}}};
  for (const auto &[version, ops] : versions)
    if (llvm::is_contained(ops, op))
      return version;
  return 1;
}

static std::optional<std::string>
findUnknownField(ArrayRef<std::pair<StringRef, Reflection>> parts) {
  for (auto [name, part] : parts)
    if (part.hasUnknownField())
      return ("a field of " + name).str();
  return std::nullopt;
}

std::optional<std::string> findNewerPart(const Model &model) {
  SmallVector<std::pair<StringRef, Reflection>> parts{{"the model", &model}};
  auto add = [&](StringRef name, const auto *tables) {
    for (int64_t index = 0; index < sizeOf(tables); ++index)
      parts.emplace_back(name, tables->Get(index));
  };
  add("a subgraph", model.subgraphs());
  add("a buffer", model.buffers());
  add("an external buffer", model.external_buffers());
  add("an external file", model.external_buffer_groups());
  add("a signature", model.signature_defs());
  return findUnknownField(parts);
}

std::optional<std::string> findNewerPart(const Tensor &tensor) {
  SmallVector<std::pair<StringRef, Reflection>> parts{
      {"its table", &tensor},
      {"its quantisation", tensor.quantization()},
      {"its sparsity", tensor.sparsity()}};
  if (const QuantizationParameters *stored = tensor.quantization())
    parts.push_back({"its quantisation's details",
                     {stored->details(), QuantizationDetailsTypeTable(),
                      stored->details_type()}});
  const auto *axes =
      tensor.sparsity() ? tensor.sparsity()->dim_metadata() : nullptr;
  for (int64_t axis = 0; axis < sizeOf(axes); ++axis)
    parts.emplace_back("its sparsity", axes->Get(axis));
  return findUnknownField(parts);
}

std::optional<std::string> findNewerPart(const Operator &op,
                                         const OperatorCode &code) {
  // A custom op's version is between it and its driver.
  if (getBuiltin(code) != BuiltinOperator::CUSTOM &&
      code.version() > getNewestVersion(getBuiltin(code)))
    return "version " + std::to_string(code.version());
  auto [first, second] = reflectOptions(op);
  return findUnknownField({{"the operator", &op},
                           {"its code", &code},
                           {"its options", first},
                           {"its options", second}});
}

} // namespace nn::tflite
