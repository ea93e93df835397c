#ifndef NN_RUN_COMPARE_H
#define NN_RUN_COMPARE_H

#include "Run.h"

namespace nn::run {

/// Returns a line for each --compare file, or throws a Failure that describes
/// every output that does not match its file.
std::string compareOutputs(const Result &result, const Options &options);

/// Such as "[0, 3]", for one of the array's real numbers.
std::string positionText(const Array &array, size_t scalar);

} // namespace nn::run

#endif // NN_RUN_COMPARE_H
