// For systems on which a library's pages stay those of its file.

#include "ResidentLibrary.h"

namespace nn::runtime {

nn_status ResidentLibrary::loadDetached(const char *path) { return load(path); }

} // namespace nn::runtime
