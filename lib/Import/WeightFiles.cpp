#include "WeightFiles.h"

#include "mlir/IR/Diagnostics.h"
#include "nn/Support/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

std::unique_ptr<llvm::MemoryBuffer>
nn::openWeightFile(StringRef modelPath, StringRef name, Location location) {
  auto refuse = [&](const Twine &cause) {
    emitError(location) << "cannot read the model's weights from '" << name
                        << "': " << cause;
    return nullptr;
  };
  if (!fs::is_regular_file(modelPath))
    return refuse("the model must be a file, with that one in its folder");
  SmallString<128> parent = path::parent_path(modelPath), folder, file;
  path::append(parent, ".");
  std::error_code error = fs::real_path(parent, folder);
  SmallString<128> wanted = name;
  path::make_absolute(folder, wanted);
  if (!error)
    error = fs::real_path(wanted, file);
  if (error)
    return refuse(error.message());
  if (!folder.ends_with("/"))
    folder += "/";
  if (!file.starts_with(folder))
    return refuse("it lies outside the model's folder, or links there");
  if (!fs::is_regular_file(file))
    return refuse("it is not a regular file");
  noteInput(file);
  auto contents = llvm::MemoryBuffer::getFile(file);
  if (!contents)
    return refuse(contents.getError().message());
  return std::move(*contents);
}
