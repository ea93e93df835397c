// The C API for the cache of prepared steps.

#include "DeviceHandles.h"
#include "Runtime/Cache/ProgramFileCache.h"

#include <cerrno>

using namespace nn::runtime;

nn_status nn_compilation_set_cache_directory(nn_compilation *compilation,
                                             const char *directory,
                                             const void *token,
                                             size_t token_bytes) {
  NN_REQUIRE(compilation);
  NN_REQUIRE(directory);
  if (token_bytes > 0)
    NN_REQUIRE(token);
  return changeDevices(compilation, [&](DeviceCompilation &open) {
    if (!*directory)
      return fail(
          NN_INVALID_ARGUMENT,
          "the cache directory is empty: give \".\" for the working directory");
    open.settings().cache = makeProgramCache(makeDirectoryCache(directory),
                                             bytesAt(token, token_bytes));
    return NN_OK;
  });
}

nn_status nn_compilation_set_cache_descriptors(nn_compilation *compilation,
                                               const int *descriptors,
                                               uint32_t count,
                                               const void *token,
                                               size_t token_bytes) {
  NN_REQUIRE(compilation);
  if (count > 0)
    NN_REQUIRE(descriptors);
  if (token_bytes > 0)
    NN_REQUIRE(token);
  return changeDevices(compilation, [&](DeviceCompilation &open) {
    std::vector<FileDescriptor> files;
    for (int descriptor : std::span(descriptors, count))
      if (!files.emplace_back(FileDescriptor::duplicate(descriptor)))
        return fail(NN_INVALID_ARGUMENT,
                    "cannot duplicate the cache's descriptor %d: %s",
                    descriptor, std::strerror(errno));
    open.settings().cache = makeProgramCache(
        makeDescriptorCache(std::move(files)), bytesAt(token, token_bytes));
    return NN_OK;
  });
}

nn_status nn_compilation_set_cache_limit(nn_compilation *compilation,
                                         uint64_t bytes) {
  NN_REQUIRE(compilation);
  return changeDevices(compilation, [&](DeviceCompilation &open) {
    open.settings().cacheLimit = bytes ? bytes : UINT64_MAX;
    return NN_OK;
  });
}
