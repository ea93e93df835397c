#include "Runtime/Platform/ResidentLibrary.h"
#include "Runtime/Platform/SystemFiles.h"
#include "Runtime/Support/Error.h"
#include "Win32.h"
#include "nn/Runtime/Platform/MemoryFile.h"
#include "nn/Runtime/Platform/SharedObject.h"
#include "nn/Runtime/Platform/Utf8Path.h"

namespace nn::runtime {

const VendorNames vendorNames = {"vulkan-1.dll", "OpenCL.dll", "nvcuda.dll"};

/// It never searches the current folder, and shows no dialog.
static HMODULE loadModule(const char *name) {
  std::filesystem::path path = toPath(name);
  DWORD mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
  HMODULE module = path.has_parent_path()
                       ? LoadLibraryExW(WidePath(name), nullptr,
                                        LOAD_LIBRARY_SEARCH_DEFAULT_DIRS |
                                            LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR)
                       : LoadLibraryExW(path.c_str(), nullptr,
                                        LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  DWORD error = GetLastError();
  SetThreadErrorMode(mode, nullptr);
  SetLastError(error);
  return module;
}

static void *findIn(void *module, const char *symbol) {
  return module ? reinterpret_cast<void *>(
                      GetProcAddress(static_cast<HMODULE>(module), symbol))
                : nullptr;
}

nn_status ResidentLibrary::load(const char *path) {
  handle = loadModule(path);
  return handle ? NN_OK
                : fail(NN_DEVICE_UNAVAILABLE, "%s: %s", path,
                       describeLastError().data());
}

void *ResidentLibrary::find(const char *symbol) const {
  return findIn(handle, symbol);
}

nn_status SharedObject::load(const FileDescriptor &file) {
  handle.reset(loadModule(pathOfMemoryFile(file).c_str()));
  return handle ? NN_OK
                : fail(NN_BAD_MODEL, "it cannot be loaded: %s",
                       describeLastError().data());
}

void *SharedObject::find(const char *symbol) const {
  return findIn(handle.get(), symbol);
}

void SharedObject::Unload::operator()(void *handle) const {
  auto *module = static_cast<HMODULE>(handle);
  Path path{};
  if (wchar_t wide[sizeof path];
      GetModuleFileNameW(module, wide, std::size(wide)))
    narrowPath(wide, path);
  FreeLibrary(module);
  removeCodeFile(path.data());
}

} // namespace nn::runtime
