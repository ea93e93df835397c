#include "nn/Runtime/Platform/Paths.h"

namespace nn::runtime {

const char *ownProgramPath() { return "/proc/self/exe"; }

} // namespace nn::runtime
