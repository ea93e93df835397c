#include "Inputs.h"

#include "Failure.h"
#include "Npy.h"

#include <algorithm>
#include <filesystem>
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

/// The input that NAME=FILE names, and the file. A name may hold a `=` too.
static std::pair<uint32_t, std::string> findNamed(const nn_model *model,
                                                  const std::string &argument) {
  for (size_t at = argument.find('='); at != std::string::npos;
       at = argument.find('=', at + 1))
    if (uint32_t index = 0;
        nn_model_find_input(model, argument.substr(0, at).c_str(), &index) ==
            NN_OK &&
        at + 1 < argument.size())
      return {index, argument.substr(at + 1)};
  std::string names;
  uint32_t count = query<nn_model_info>(nn_model_describe, model).input_count;
  for (uint32_t i = 0; i < count; ++i)
    names +=
        (i ? ", '" : "'") +
        std::string(
            query<nn_tensor_info>(nn_model_describe_input, model, i).name) +
        "'";
  throw Failure("--input '" + argument +
                "' is no file, nor NAME=FILE for one of the model's inputs (" +
                names + ")");
}

std::vector<std::string>
assignInputFiles(const nn_model *model,
                 const std::vector<std::string> &arguments) {
  std::vector<std::string> files(
      query<nn_model_info>(nn_model_describe, model).input_count),
      unnamed;
  if (arguments.size() > files.size())
    throw Failure("got " + std::to_string(arguments.size()) +
                  " --input files, but the model takes " +
                  std::to_string(files.size()));
  for (const std::string &argument : arguments) {
    if (std::error_code ignored;
        argument.find('=') == std::string::npos ||
        std::filesystem::exists(toPath(argument), ignored)) {
      unnamed.push_back(argument);
      continue;
    }
    auto [index, file] = findNamed(model, argument);
    if (!files[index].empty())
      throw Failure("--input gives input " + std::to_string(index) + " both '" +
                    files[index] + "' and '" + file + "'");
    files[index] = file;
  }
  for (const std::string &file : unnamed)
    *std::ranges::find(files, "") = file;
  return files;
}

std::vector<Array> loadInputs(const nn_model *model,
                              const std::vector<std::string> &arguments) {
  std::vector<std::string> files = assignInputFiles(model, arguments);
  std::vector<nn_tensor_info> declared;
  std::vector<Array> arrays;
  for (uint32_t i = 0; i < files.size(); ++i) {
    const nn_tensor_info &input = declared.emplace_back(
        query<nn_tensor_info>(nn_model_describe_input, model, i));
    if (!files[i].empty()) {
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
