#ifndef NN_RUN_SUMMARY_H
#define NN_RUN_SUMMARY_H

#include "Run.h"

#include <string_view>

namespace nn::run {

std::string textSummary(const Result &result);
std::string jsonSummary(const Result &result);
std::string jsonError(std::string_view message);

/// Quoted and escaped. A byte that is not valid UTF-8 becomes U+FFFD.
std::string jsonString(std::string_view text);

} // namespace nn::run

#endif // NN_RUN_SUMMARY_H
