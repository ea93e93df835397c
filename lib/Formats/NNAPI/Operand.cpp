#include "nn/Formats/NNAPI/Checks.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace nn::nnapi {

namespace {
struct TypeFacts {
  const char *name;
  uint32_t elementBytes;
  bool isTensor = false, isQuantized = false;
  int32_t leastZeroPoint = 0, mostZeroPoint = 0;
};
} // namespace

/// Null for an extension's type, and for a code that is none.
static const TypeFacts *findType(int32_t type) {
  static constexpr TypeFacts standard[] = {
      {"FLOAT32", 4},
      {"INT32", 4},
      {"UINT32", 4},
      {"TENSOR_FLOAT32", 4, true},
      {"TENSOR_INT32", 4, true},
      {"TENSOR_QUANT8_ASYMM", 1, true, true, 0, UINT8_MAX},
      {"BOOL", 1},
      {"TENSOR_QUANT16_SYMM", 2, true, true},
      {"TENSOR_FLOAT16", 2, true},
      {"TENSOR_BOOL8", 1, true},
      {"FLOAT16", 2},
      {"TENSOR_QUANT8_SYMM_PER_CHANNEL", 1, true},
      {"TENSOR_QUANT16_ASYMM", 2, true, true, 0, UINT16_MAX},
      {"TENSOR_QUANT8_SYMM", 1, true, true},
      {"TENSOR_QUANT8_ASYMM_SIGNED", 1, true, true, INT8_MIN, INT8_MAX},
      {"MODEL", 0}};
  static constexpr TypeFacts oem[] = {{"OEM_SCALAR", 0},
                                      {"TENSOR_OEM_BYTE", 1, true}};
  if (uint32_t(type) < std::size(standard))
    return &standard[type];
  uint32_t index = uint32_t(type) - ANEURALNETWORKS_OEM_SCALAR;
  return index < std::size(oem) ? &oem[index] : nullptr;
}

std::string getTypeName(int32_t type) {
  return findType(type) ? findType(type)->name : "type " + toText(type);
}

std::string toText(double number) {
  char text[32];
  std::snprintf(text, sizeof text, "%.9g", number);
  return text;
}

std::string toText(const Sizes &sizes) {
  std::string text;
  for (uint32_t size : sizes)
    text += (text.empty() ? "" : ", ") + toText(size);
  return "[" + text + "]";
}

bool Operand::isTensor() const {
  return findType(type) ? findType(type)->isTensor : !sizes.empty();
}

bool Operand::isQuantized() const {
  return findType(type) && findType(type)->isQuantized;
}

bool Operand::isSpecified() const {
  return !isTensor() || (!sizes.empty() && !std::ranges::count(sizes, 0U));
}

uint32_t Operand::getElementBytes() const {
  return findType(type) ? findType(type)->elementBytes : extensionElementBytes;
}

uint64_t Operand::getBytes() const {
  if (!isSpecified())
    return 0;
  uint64_t bytes = getElementBytes();
  for (uint32_t size : sizes)
    if (__builtin_mul_overflow(bytes, size, &bytes))
      return UINT64_MAX;
  return bytes;
}

std::optional<Sizes> mergeSizes(const Sizes &first, const Sizes &second) {
  if (first.empty() || second.empty())
    return first.empty() ? second : first;
  if (first.size() != second.size())
    return std::nullopt;
  Sizes merged = first;
  for (size_t axis = 0; axis < merged.size(); ++axis) {
    if (first[axis] && second[axis] && first[axis] != second[axis])
      return std::nullopt;
    merged[axis] |= second[axis];
  }
  return merged;
}

bool haveOneType(const Operand &first, const Operand &second) {
  auto describe = [](const Operand &operand) {
    return std::tie(operand.type, operand.scale, operand.zeroPoint,
                    operand.channelScales, operand.channelAxis,
                    operand.extensionData);
  };
  return describe(first) == describe(second);
}

static bool isValidScale(float scale) {
  return std::isfinite(scale) && scale > 0;
}

void checkType(const Operand &operand) {
  const TypeFacts *facts = findType(operand.type);
  std::string name = getTypeName(operand.type);
  requireData(
      facts || (isExtension(operand.type) && operand.extensionElementBytes > 0),
      name, " is not an operand type");
  requireData(operand.isTensor() || operand.sizes.empty(), name,
              " is a scalar, and cannot have dimensions ", operand.sizes);
  requireData(operand.getBytes() <= UINT32_MAX, name, " ", operand.sizes,
              " has 4 GiB or more");
  if (operand.type == ANEURALNETWORKS_TENSOR_OEM_BYTE)
    return;
  // An int32 bias has a scale.
  bool mayScale =
      operand.isQuantized() || operand.type == ANEURALNETWORKS_TENSOR_INT32;
  requireData(operand.scale == 0 ? !operand.isQuantized()
                                 : mayScale && isValidScale(operand.scale),
              name, " cannot have scale ", operand.scale);
  requireData(operand.zeroPoint >= (facts ? facts->leastZeroPoint : 0) &&
                  operand.zeroPoint <= (facts ? facts->mostZeroPoint : 0),
              name, " cannot have zero point ", operand.zeroPoint);
}

void checkChannelScales(const Operand &operand) {
  requireData(operand.type == ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL,
              getTypeName(operand.type), " has no scale for each channel");
  size_t count = operand.channelScales.size();
  requireData(count > 0 && operand.channelAxis < operand.sizes.size() &&
                  operand.sizes[operand.channelAxis] == count,
              "there are ", count, " scales for axis ", operand.channelAxis,
              " of ", operand.sizes);
  for (float scale : operand.channelScales)
    requireData(isValidScale(scale), "a channel cannot have scale ", scale);
}

void checkValue(const Operand &operand, size_t length) {
  requireData(operand.type != ANEURALNETWORKS_MODEL,
              "a MODEL operand gets its value from setOperandValueFromModel");
  requireData(operand.isSpecified(), "a constant cannot have dimensions ",
              operand.sizes, ", which are not all known");
  requireData(operand.type == ANEURALNETWORKS_OEM_SCALAR
                  ? length <= UINT32_MAX
                  : length == operand.getBytes(),
              getTypeName(operand.type), " ", operand.sizes, " has ",
              operand.getBytes(), " bytes, not ", length);
}

void checkIndices(const Graph &graph, const Indices &indices) {
  for (uint32_t index : indices)
    requireData(index < graph.operands.size(), "there is no operand ", index,
                ": the model has ", graph.operands.size());
}

} // namespace nn::nnapi
