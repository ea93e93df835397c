#include "Compare.h"

#include "Failure.h"
#include "Npy.h"
#include "Summary.h"

#include <cmath>
#include <cstring>
#include <iomanip>
#include <sstream>

namespace nn::run {

/// It holds every 64-bit integer exactly.
using Scalar = long double;

static Scalar readScalar(const Array &array, size_t index) {
  auto read = [&](auto value) {
    std::memcpy(&value, &array.data[index * sizeof value], sizeof value);
    return value;
  };
  switch (array.dtype) {
  case NN_FLOAT16:
    return float(read(_Float16()));
  case NN_FLOAT32:
  case NN_COMPLEX64:
    return read(float());
  case NN_FLOAT64:
  case NN_COMPLEX128:
    return read(double());
  case NN_INT8:
    return read(int8_t());
  case NN_INT16:
    return read(int16_t());
  case NN_UINT16:
    return read(uint16_t());
  case NN_INT32:
    return read(int32_t());
  case NN_UINT32:
    return read(uint32_t());
  case NN_INT64:
    return read(int64_t());
  case NN_UINT64:
    return read(uint64_t());
  default:
    return read(uint8_t());
  }
}

static bool holdsIntegers(uint32_t dtype) {
  return dtype >= NN_BOOL && dtype <= NN_UINT64;
}

static std::string positionText(const Array &array, size_t scalar) {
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
  bool isInteger = holdsIntegers(actual.dtype);
  double relative = isInteger ? 0 : options.relativeTolerance;
  size_t count = actual.data.size() / scalarBytes(actual.dtype);
  size_t misses = 0, firstMiss = 0;
  Scalar largest = 0;
  for (size_t i = 0; i < count; ++i) {
    Scalar got = readScalar(actual, i), wanted = readScalar(expected, i);
    if (got == wanted || (std::isnan(got) && std::isnan(wanted)))
      continue;
    Scalar difference = std::abs(got - wanted);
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
         << readScalar(actual, firstMiss) << " and not "
         << readScalar(expected, firstMiss) << "; ";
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
