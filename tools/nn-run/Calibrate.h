#ifndef NN_RUN_CALIBRATE_H
#define NN_RUN_CALIBRATE_H

#include "Options.h"

namespace nn::run {

/// Becomes nn-calibrate, which has the JSON library that nn-run does without.
/// Throws Failure if it cannot.
[[noreturn]] void calibrate(const Options &options);

} // namespace nn::run

#endif // NN_RUN_CALIBRATE_H
