#include "DeviceHandles.h"
#include "Runtime/Drivers/BuiltIn.h"
#include "Runtime/Execution/Devices/DeviceCompilation.h"
#include "Runtime/Model/ModelTables.h"
#include "Runtime/Model/WeightsFile.h"
#include "Runtime/Platform/LibraryProbe.h"
#include "Runtime/Platform/Mapping.h"
#include "nn/Runtime/Platform/Fork.h"
#include "nn/Runtime/Platform/MemoryFile.h"
#include "nn/Runtime/Platform/SharedObject.h"

#include <cerrno>
#include <mutex>

using namespace nn::runtime;

struct nn_library {
  std::shared_ptr<SharedObject> object = std::make_shared<SharedObject>();
  const nn_model *model = nullptr;
  std::vector<const nn_model *> entries;
  std::shared_ptr<const void> image, separateWeights;
  uint64_t imageBytes = 0;
  nn_library *nextOpen = nullptr;
};

// A compilation keeps its library loaded only if it is of this kind.
[[gnu::used]] static auto *const linksDevices = &devicesOf;

static ForkSafeMutex openLibrariesMutex;
static nn_library *openLibraries = nullptr;

ModelOrigin nn::runtime::findOrigin(const nn_model *model) {
  std::lock_guard lock(openLibrariesMutex);
  for (nn_library *open = openLibraries; open; open = open->nextOpen)
    if (std::ranges::count(open->entries, model))
      return {open->object, open->separateWeights, builtInDriver};
  return {nullptr, nullptr, builtInDriver};
}

/// It shares its pages with what the loader maps.
static nn_status mapImage(const FileDescriptor &file, nn_library &library) {
  library.imageBytes = getFileStatus(file.get()).value_or(FileStatus()).bytes;
  library.image = mapPrivately(file, library.imageBytes);
  return library.image ? NN_OK
                       : fail(NN_OUT_OF_MEMORY, "%s", std::strerror(errno));
}

static nn_status load(const char *path, nn_library &library) {
  auto file = FileDescriptor::openToRead(path);
  if (!file)
    return fail(NN_INVALID_ARGUMENT, "%s", std::strerror(errno));
  std::string symbol;
  // First so that no foreign file is copied, and then for what will be loaded.
  NN_TRY(findModelSymbol(file, symbol));
  // The loader maps its file, and a program dies if that is then written over.
  NN_TRY(replaceWithMemoryFile("nn-model", file));
  NN_TRY(findModelSymbol(file, symbol));
  NN_TRY(mapImage(file, library));
  NN_TRY(library.object->load(file));
  library.model =
      static_cast<const nn_model *>(library.object->find(symbol.c_str()));
  if (!library.model)
    return fail(NN_BAD_MODEL, "the loader cannot find '%s'", symbol.c_str());
  ModelTables tables;
  NN_TRY(tables.load(library.model));
  for (const Entry &entry : tables.entries)
    library.entries.push_back(entry.model);
  if (!tables.header.weights_file)
    return NN_OK;
  Mapping weights;
  NN_TRY(readWeightsBeside(tables.header, path, weights));
  library.separateWeights = std::move(weights);
  return NN_OK;
}

nn_status nn_library_open(const char *path, nn_library **library) {
  NN_REQUIRE(library);
  *library = nullptr;
  NN_REQUIRE(path);
  return guarded([&] {
    auto opened = std::make_unique<nn_library>();
    if (nn_status status = load(path, *opened))
      return fail(status, "cannot open '%s': %s", path, nn_last_error());
    std::lock_guard lock(openLibrariesMutex);
    opened->nextOpen = openLibraries;
    *library = openLibraries = opened.release();
    return NN_OK;
  });
}

const nn_model *nn_library_model(const nn_library *library) {
  return library ? library->model : nullptr;
}

nn_status nn_library_describe(const nn_library *library,
                              nn_library_info *info) {
  NN_REQUIRE(library);
  NN_REQUIRE(info);
  const void *weights = library->separateWeights.get();
  return fillStruct(
      info, {sizeof *info, library->image.get(), library->imageBytes, weights,
             weights ? readStruct(library->model).weight_bytes : 0});
}

void nn_library_close(nn_library *library) {
  std::unique_ptr<nn_library> closing(library);
  std::lock_guard lock(openLibrariesMutex);
  for (nn_library **link = &openLibraries; *link; link = &(*link)->nextOpen) {
    if (*link == library) {
      *link = library->nextOpen;
      return;
    }
  }
}
