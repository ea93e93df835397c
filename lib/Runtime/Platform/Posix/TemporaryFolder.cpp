#include "nn/Runtime/Platform/TemporaryFolder.h"

#include <cstdlib>

namespace nn::runtime {

TemporaryFolder::TemporaryFolder(std::string pattern) {
  if (mkdtemp(pattern.data()))
    folder = std::move(pattern);
}

} // namespace nn::runtime
