#include "Compare.h"

#include "Failure.h"
#include "Npy.h"
#include "Summary.h"
#include "nn/Runtime/Model/Elements.h"

#include <cmath>
#include <iomanip>
#include <sstream>

namespace nn::run {

using runtime::Number;

static runtime::Elements elementsOf(const Array &array) {
  return {array.dtype, array.data.data(), array.data.size()};
}

std::string positionText(const Array &array, size_t scalar) {
  size_t rest = scalar * scalarBytes(array.dtype) / nn_dtype_bytes(array.dtype);
  std::string text;
  for (size_t axis = array.shape.size(); axis-- > 0; rest /= array.shape[axis])
    text.insert(0,
                (axis ? ", " : "") + std::to_string(rest % array.shape[axis]));
  return "[" + text + "]";
}

/// Whether they match. Either way, it writes how closely.
static bool compareArrays(const Array &actual, const Array &expected,
                          const Options &options, std::ostream &text) {
  if (actual.dtype != expected.dtype || actual.shape != expected.shape) {
    text << "it is " << typeText(actual.dtype, actual.shape)
         << ", but the file holds " << typeText(expected.dtype, expected.shape);
    return false;
  }
  bool isInteger = !runtime::findDataType(actual.dtype).isFloat();
  double relative = isInteger ? 0 : options.relativeTolerance;
  runtime::Elements actualValues = elementsOf(actual),
                    expectedValues = elementsOf(expected);
  size_t count = actualValues.size();
  size_t misses = 0, firstMiss = 0;
  Number largest = 0;
  for (size_t i = 0; i < count; ++i) {
    Number got = actualValues[i], wanted = expectedValues[i];
    if (got == wanted || (std::isnan(got) && std::isnan(wanted)))
      continue;
    Number difference = std::abs(got - wanted);
    largest = std::fmax(largest, difference);
    bool isClose =
        std::isfinite(difference) &&
        difference <= options.absoluteTolerance + relative * std::abs(wanted);
    if (!isClose && misses++ == 0)
      firstMiss = i;
  }
  text << std::setprecision(isInteger ? 20 : 7);
  if (misses > 0)
    text << misses << " of " << count << " values differ, first at "
         << positionText(actual, firstMiss) << ", which is "
         << actualValues[firstMiss] << " and not " << expectedValues[firstMiss]
         << "; ";
  text << "the largest difference is " << largest;
  return misses == 0;
}

std::string compareOutputs(const Result &result, const Options &options) {
  const std::vector<std::string> &files = options.expectedOutputs;
  if (files.size() > result.outputs.size())
    throw Failure("got " + std::to_string(files.size()) +
                  " --compare files, but the model gives " +
                  std::to_string(result.outputs.size()));
  std::ostringstream matches, mismatches;
  for (size_t i = 0; i < files.size(); ++i) {
    std::ostringstream how;
    if (compareArrays(result.outputs[i], readNpy(files[i]), options, how))
      matches << "output " << i << " matches '" << files[i]
              << "': " << how.str() << '\n';
    else
      mismatches << "\noutput " << i << " ("
                 << jsonString(result.outputPorts[i].name)
                 << ") does not match '" << files[i] << "': " << how.str();
  }
  if (!mismatches.str().empty())
    throw Failure(mismatches.str().substr(1));
  return matches.str();
}

} // namespace nn::run
