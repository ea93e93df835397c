#ifndef NN_TEST_CONFORMANCE_SWEEP_H
#define NN_TEST_CONFORMANCE_SWEEP_H

#include "Options.h"
#include "SweepList.h"

#include <filesystem>

namespace nn::conformance {

/// Has nn-driver-cases write the cases into `folder`. Throws run::Failure.
std::vector<Sweep> makeSweeps(std::vector<std::string> arguments,
                              const std::filesystem::path &folder);

/// Adds the test Sweep/DEVICE.OP, which holds the device to the CPU on each
/// case. Of `options` it takes the drivers and the compiler's flags.
void registerSweep(const Sweep &sweep, const run::Options &options);

} // namespace nn::conformance

#endif // NN_TEST_CONFORMANCE_SWEEP_H
