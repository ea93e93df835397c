#include "Library.h"

#include "Api.h"
#include "Drivers/BuiltIn.h"
#include "ElfProbe.h"
#include "Fork.h"
#include "MemoryFile.h"
#include "ModelTables.h"
#include "SharedObject.h"
#include "WeightsFile.h"

#include <cerrno>
#include <fcntl.h>
#include <mutex>
#include <sys/mman.h>
#include <sys/sendfile.h>

using namespace nn::runtime;

struct nn_library {
  std::shared_ptr<SharedObject> object = std::make_shared<SharedObject>();
  const nn_model *model = nullptr;
  std::shared_ptr<const void> image, separateWeights;
  uint64_t imageBytes = 0;
  nn_library *nextOpen = nullptr;
};

static ForkSafeMutex openLibrariesMutex;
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

/// The loader maps its file, and a program dies if that is then written over.
/// So it gets a copy, unless the process may not make a file so large.
static nn_status replaceWithCopy(FileDescriptor &file) {
  struct stat facts;
  if (fstat(file.get(), &facts) != 0 || !isWithinFileSizeLimit(facts.st_size))
    return NN_OK;
  FileDescriptor copy;
  NN_TRY(makeMemoryFile("nn-model", facts.st_size, copy));
  for (off_t done = 0; done < facts.st_size;) {
    ssize_t moved = TEMP_FAILURE_RETRY(
        sendfile(copy.get(), file.get(), &done, facts.st_size - done));
    if (moved < 0)
      return fail(NN_FAILED, "%s", std::strerror(errno));
    if (moved == 0)
      return fail(NN_BAD_MODEL, "the file shrank while it was read");
  }
  struct stat after;
  if (fstat(file.get(), &after) != 0 ||
      std::memcmp(&after.st_mtim, &facts.st_mtim, sizeof(timespec)) != 0)
    return fail(NN_BAD_MODEL, "the file changed while it was read");
  file = std::move(copy);
  return NN_OK;
}

/// It shares its pages with what the loader maps.
static nn_status mapImage(const FileDescriptor &file, nn_library &library) {
  size_t bytes = library.imageBytes = lseek(file.get(), 0, SEEK_END);
  void *data = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (data == MAP_FAILED)
    return fail(NN_OUT_OF_MEMORY, "%s", std::strerror(errno));
  library.image = std::shared_ptr<void>(
      data, [bytes](void *start) { munmap(start, bytes); });
  return NN_OK;
}

static nn_status load(const char *path, nn_library &library) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  FileDescriptor file(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file)
    return fail(NN_INVALID_ARGUMENT, "%s", std::strerror(errno));
  std::string symbol;
  // First so that no foreign file is copied, and then for what will be loaded.
  NN_TRY(findModelSymbol(file.get(), symbol));
  NN_TRY(replaceWithCopy(file));
  NN_TRY(findModelSymbol(file.get(), symbol));
  NN_TRY(mapImage(file, library));
  NN_TRY(library.object->load(file.get()));
  library.model =
      static_cast<const nn_model *>(library.object->find(symbol.c_str()));
  if (!library.model)
    return fail(NN_BAD_MODEL, "the loader cannot find '%s'", symbol.c_str());
  ModelTables tables;
  NN_TRY(tables.load(library.model));
  if (!tables.header.weights_file)
    return NN_OK;
  return readWeightsBeside(tables.header, path, library.separateWeights);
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
