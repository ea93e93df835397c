#include "WeightFiles.h"

#include "mlir/IR/Diagnostics.h"
#include "nn/Support/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

/// With no link in it. Empty if there is no such file.
static std::string resolve(const Twine &name) {
  SmallString<128> real;
  return fs::real_path(name, real) ? "" : real.str().str();
}

static bool liesWithin(StringRef folder, StringRef real) {
  return real.consume_front(folder.rtrim('/')) &&
         (real.empty() || real.starts_with("/"));
}

/// In Hugging Face's cache, each file of CACHE/REPOSITORY/snapshots/REVISION is
/// a link into REPOSITORY/blobs, and from there perhaps into CACHE/blobs.
static bool isCachedBlob(StringRef folder, StringRef real) {
  for (; !folder.empty(); folder = path::parent_path(folder)) {
    if (path::filename(folder) != "snapshots")
      continue;
    StringRef repository = path::parent_path(folder),
              store = path::parent_path(real);
    std::string shared = (path::parent_path(repository) + "/blobs").str();
    if (store == (repository + "/blobs").str() ||
        (path::parent_path(store) == shared &&
         fs::exists(shared + "/.huggingface-shared-blobs")))
      return true;
  }
  return false;
}

std::unique_ptr<llvm::MemoryBuffer>
nn::openWeightFile(StringRef modelPath, StringRef name, Location location) {
  auto refuse = [&](const Twine &cause) {
    emitError(location) << "cannot read the model's weights from '" << name
                        << "': " << cause;
    return nullptr;
  };
  SmallString<128> parent = path::parent_path(modelPath), wanted = name, file;
  path::append(parent, ".");
  std::string folder = resolve(parent);
  if (!fs::is_regular_file(modelPath) || folder.empty())
    return refuse("the model must be a file, with that one in its folder");
  path::make_absolute(folder, wanted);
  if (std::error_code error = fs::real_path(wanted, file))
    return refuse(error.message());
  bool isCachedWithModel =
      liesWithin(folder, resolve(path::parent_path(wanted))) &&
      isCachedBlob(folder, file) && isCachedBlob(folder, resolve(modelPath));
  if (!liesWithin(folder, file) && !isCachedWithModel)
    return refuse("it lies outside the model's folder, or links there");
  if (!fs::is_regular_file(file))
    return refuse("it is not a regular file");
  noteInput(location.getContext(), wanted);
  auto contents = llvm::MemoryBuffer::getFile(file, /*IsText=*/false,
                                              /*RequiresNullTerminator=*/false);
  if (!contents)
    return refuse(contents.getError().message());
  return std::move(*contents);
}
