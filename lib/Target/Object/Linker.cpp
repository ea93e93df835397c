#include "Linker.h"

#include "lld/Common/Driver.h"
#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/Binary.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"

#include <deque>

LLD_HAS_DRIVER(elf)

using namespace llvm;
using namespace nn;

/// Frees each object once it is in its file.
static Expected<std::unique_ptr<MemoryBuffer>>
link(MutableArrayRef<ObjectBytes> objects, const char *mode) {
  std::deque<SmallString<128>> paths;
  std::deque<FileRemover> removers;
  SmallVector<const char *> arguments{"ld.lld", mode, "--threads=1"};
  for (ObjectBytes &object : objects) {
    SmallString<128> &path = paths.emplace_back();
    int descriptor = -1;
    if (std::error_code error =
            sys::fs::createTemporaryFile("nn", "o", descriptor, path))
      return createStringError("cannot make a temporary file: " +
                               error.message());
    removers.emplace_back(path);
    raw_fd_ostream file(descriptor, /*shouldClose=*/true);
    file << ObjectBytes(std::move(object));
    file.close();
    if (std::error_code error = file.error()) {
      file.clear_error();
      return createFileError(path, error);
    }
    arguments.push_back(path.c_str());
  }
  std::string output = (paths.front() + ".out").str(), messages;
  removers.emplace_back(output);
  arguments.append({"-o", output.c_str()});
  raw_string_ostream log(messages);
  if (lld::lldMain(arguments, log, log, {{lld::Gnu, &lld::elf::link}})
          .retCode != 0)
    return createStringError("linking failed: " + messages);
  auto linked = MemoryBuffer::getFile(output);
  if (!linked)
    return createFileError(output, linked.getError());
  return std::move(*linked);
}

Error nn::linkLibrary(MutableArrayRef<ObjectBytes> objects,
                      raw_ostream &library) {
  auto linked = link(objects, "-shared");
  if (!linked)
    return linked.takeError();
  library << (*linked)->getBuffer();
  return Error::success();
}

Error nn::mergeObjects(MutableArrayRef<ObjectBytes> objects,
                       raw_ostream &merged) {
  if (objects.size() == 1) {
    merged << objects.front();
    return Error::success();
  }
  auto linked = link(objects, "--relocatable");
  if (!linked)
    return linked.takeError();
  auto binary = object::createBinary(**linked);
  if (!binary)
    return binary.takeError();
  objcopy::ConfigManager config;
  config.ELF.LocalizeHidden = true;
  return objcopy::executeObjcopyOnBinary(config, **binary, merged);
}
