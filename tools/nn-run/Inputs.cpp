#include "Inputs.h"

#include "Failure.h"
#include "Npy.h"

#include <algorithm>
#include <iostream>

namespace nn::run {

static std::span<const int64_t> shapeOf(const nn_tensor_info &input) {
  return {input.dims, input.rank};
}

static std::string describe(size_t index, const nn_tensor_info &input) {
  return "input " + std::to_string(index) + " ('" + input.name + "') is " +
         typeText(input.dtype, shapeOf(input));
}

static Array readInput(size_t index, const nn_tensor_info &input,
                       const std::string &file) {
  Array array = readNpy(file);
  auto fits = [](int64_t size, int64_t declared) {
    return declared == NN_DYNAMIC || size == declared;
  };
  if (array.dtype != input.dtype ||
      !std::ranges::equal(array.shape, shapeOf(input), fits))
    throw Failure(describe(index, input) + ", but '" + file + "' holds " +
                  typeText(array.dtype, array.shape));
  return array;
}

/// Inputs that are declared alike, such as tokens and their mask, mostly have
/// to agree.
static std::vector<int64_t>
chooseShape(const nn_tensor_info &input,
            std::span<const nn_tensor_info> declared,
            std::span<const Array> earlier) {
  for (size_t i = 0; i < earlier.size(); ++i)
    if (std::ranges::equal(shapeOf(declared[i]), shapeOf(input)))
      return earlier[i].shape;
  // It survives the halvings of an image network.
  constexpr int64_t usualSize = 64;
  std::vector<int64_t> shape(input.dims, input.dims + input.rank);
  if (shape.size() > 1 && shape[0] == NN_DYNAMIC)
    shape[0] = 1;
  std::ranges::replace(shape, NN_DYNAMIC, usualSize);
  return shape;
}

std::vector<Array> loadInputs(const nn_model *model,
                              const std::vector<std::string> &files) {
  uint32_t count = query<nn_model_info>(nn_model_describe, model).input_count;
  if (files.size() > count)
    throw Failure("got " + std::to_string(files.size()) +
                  " --input files, but the model takes " +
                  std::to_string(count));
  std::vector<nn_tensor_info> declared;
  std::vector<Array> arrays;
  for (uint32_t i = 0; i < count; ++i) {
    const nn_tensor_info &input = declared.emplace_back(
        query<nn_tensor_info>(nn_model_describe_input, model, i));
    if (i < files.size()) {
      arrays.push_back(readInput(i, input, files[i]));
      continue;
    }
    std::vector<int64_t> shape = chooseShape(input, declared, arrays);
    if (input.bytes == NN_DYNAMIC)
      std::cerr << "nn-run: note: " << describe(i, input)
                << " and has no --input, so it is a random "
                << typeText(input.dtype, shape) << '\n';
    arrays.push_back(randomArray(input.dtype, shape, i));
  }
  return arrays;
}

} // namespace nn::run
