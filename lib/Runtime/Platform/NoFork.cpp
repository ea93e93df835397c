// For systems without fork.

#include "nn/Runtime/Platform/Fork.h"

namespace nn::runtime {

uint32_t processGeneration() { return 1; }
void callInChildOfEachFork(void (*)()) {}
ForkGuard::ForkGuard() = default;
ForkGuard::~ForkGuard() = default;

} // namespace nn::runtime
