#ifndef NN_RUN_TEMPORARYFOLDER_H
#define NN_RUN_TEMPORARYFOLDER_H

#include "Failure.h"
#include "nn/Runtime/Platform/TemporaryFolder.h"

#include <cerrno>
#include <cstring>

namespace nn::run {

/// One inside `parent`. Throws Failure.
struct TemporaryFolder : runtime::TemporaryFolder {
  explicit TemporaryFolder(const std::filesystem::path &parent)
      : runtime::TemporaryFolder((parent / ".nn-run-XXXXXX").string()) {
    if (path().empty())
      throw Failure("cannot write in '" + parent.string() +
                    "': " + std::strerror(errno));
  }
};

} // namespace nn::run

#endif // NN_RUN_TEMPORARYFOLDER_H
