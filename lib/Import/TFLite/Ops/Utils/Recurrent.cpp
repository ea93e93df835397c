#include "Recurrent.h"

#include "Product.h"

using namespace mlir;

namespace nn::tflite {

constexpr int64_t kSwapTimeAndBatch[] = {1, 0, 2};

std::optional<Quantization>
RecurrentReader::getQuantization(size_t index) const {
  if (!node.input(index))
    return std::nullopt;
  return Quantization::of(node.getStoredValue(index));
}

double RecurrentReader::getScale(size_t index) const {
  std::optional<Quantization> type = getQuantization(index);
  return type ? type->getScale() : 1;
}

Value RecurrentReader::getWeights(size_t index) {
  return inputRange == InputRange::Unchanged ? node.input(index)
                                             : getHybridWeights(node, index);
}

Value RecurrentReader::getBias(size_t index, double scale) {
  Value bias = node.input(index);
  std::optional<Shape> integers =
      bias && isInteger ? readIntegers(bias) : std::nullopt;
  if (!integers)
    return bias;
  return node.floats(shapeOf(bias),
                     llvm::map_to_vector(*integers, [&](int64_t value) {
                       return static_cast<float>(value * scale);
                     }));
}

Value RecurrentReader::getState(size_t index, const Sequence &sequence) {
  Value state = node.input(index);
  if (!state || !typeOf(state).hasStaticShape() || !sequence.input ||
      rankOf(sequence.input) != 3)
    return state;
  int64_t batch = shapeOf(sequence.input)[1];
  int64_t size = countElements(shapeOf(state));
  if (rankOf(state) == 2 || batch == 0 || size % batch != 0)
    return state;
  Value rows = node.reshape(node.getStoredValue(index), {batch, size / batch});
  return dequantize(node, rows);
}

Value RecurrentReader::getSequence(size_t index, bool isTimeMajor) {
  Value input = node.input(index);
  // The state and the weights fix all sizes but the number of steps.
  for (int64_t axis = 0; input && axis < rankOf(input); ++axis)
    if (rankOf(input) != 3 || axis != !isTimeMajor)
      input = node.fixAxis(index, axis);
  if (input && rankOf(input) == 2)
    return node.reshape(input, {1, shapeOf(input)[0], shapeOf(input)[1]});
  if (input && rankOf(input) == 3 && !isTimeMajor)
    return node.transpose(input, kSwapTimeAndBatch);
  return input;
}

std::array<Sequence, 2> RecurrentReader::getSequences(size_t auxInput,
                                                      size_t auxWeights,
                                                      bool isTimeMajor) {
  Value input = getSequence(0, isTimeMajor);
  Value aux = getSequence(auxInput, isTimeMajor);
  // Without weights of its own, it is the input of the backward layer.
  if (aux && !node.input(auxWeights))
    return {{{input, nullptr}, {aux, nullptr, /*isReversed=*/true}}};
  return {{{input, aux}, {input, aux, /*isReversed=*/true}}};
}

LogicalResult RecurrentReader::yield(ArrayRef<Value> sequences,
                                     bool isTimeMajor, bool merge) {
  SmallVector<Value> results(sequences);
  if (merge)
    results = {node.concat(sequences, 2)};
  if (node.hasFailed())
    return failure();
  if (std::ssize(results) != node.getResultCount())
    return node.error() << "the number of results is " << node.getResultCount()
                        << ", but must be " << results.size();
  for (Value &result : results) {
    if (rankOf(node.input(0)) == 2)
      result = node.reshape(result, dimsOf(result).dropFront());
    else if (!isTimeMajor)
      result = node.transpose(result, kSwapTimeAndBatch);
  }
  return node.yield(results);
}

} // namespace nn::tflite
