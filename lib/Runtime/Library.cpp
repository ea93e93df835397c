#include "Library.h"

#include "Api.h"
#include "Drivers/BuiltIn.h"
#include "ElfProbe.h"
#include "FileDescriptor.h"
#include "ModelTables.h"
#include "SharedObject.h"
#include "WeightsFile.h"

#include <cerrno>
#include <fcntl.h>
#include <mutex>

using namespace nn::runtime;

struct nn_library {
  std::shared_ptr<SharedObject> object = std::make_shared<SharedObject>();
  const nn_model *model = nullptr;
  std::shared_ptr<const void> separateWeights;
  nn_library *nextOpen = nullptr;
};

static std::mutex openLibrariesMutex;
static nn_library *openLibraries = nullptr;

const nn_driver *nn::runtime::findBuiltInDriver(const char *name) {
  return builtInDriver(name);
}

std::shared_ptr<void>
nn::runtime::retainLibrary(const nn_model *model,
                           std::shared_ptr<const void> &weights) {
  std::lock_guard lock(openLibrariesMutex);
  for (nn_library *open = openLibraries; open; open = open->nextOpen)
    if (open->model == model) {
      weights = open->separateWeights;
      return open->object;
    }
  return nullptr;
}

static nn_status load(const char *path, nn_library &library) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  FileDescriptor file(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file)
    return fail(NN_INVALID_ARGUMENT, "%s", std::strerror(errno));
  std::string symbol;
  NN_TRY(findModelSymbol(file.get(), symbol));
  NN_TRY(library.object->load(file.get()));
  library.model =
      static_cast<const nn_model *>(library.object->find(symbol.c_str()));
  if (!library.model)
    return fail(NN_BAD_MODEL, "the loader cannot find '%s'", symbol.c_str());
  ModelTables tables;
  NN_TRY(tables.load(library.model));
  if (!tables.header.weights_file)
    return NN_OK;
  return mapWeightsBeside(tables.header, path, library.separateWeights);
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
