#include "ExternalData.h"

#include "ModelFile.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace nn::tflite {

static std::unique_ptr<llvm::MemoryBuffer>
openBeside(StringRef modelPath, StringRef name, Location location) {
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
  auto contents = llvm::MemoryBuffer::getFile(file);
  if (!contents)
    return refuse(contents.getError().message());
  return std::move(*contents);
}

LogicalResult ExternalData::load(const Model &model, StringRef modelPath,
                                 Location location) {
  for (int64_t index = 0; index < sizeOf(model.external_buffers()); ++index) {
    const ExternalBuffer &buffer = *model.external_buffers()->Get(index);
    if (buffer.group() >= sizeOf(model.external_buffer_groups()))
      return emitError(location)
             << "the file is damaged: external buffer " << buffer.id()
             << " refers to group " << buffer.group() << ", but there are "
             << sizeOf(model.external_buffer_groups());
    StringRef packing = toText(buffer.packing());
    if (!packing.empty() && packing != "unpacked")
      return emitError(location)
             << "external buffer " << buffer.id() << " is packed as '"
             << packing << "', which is not supported";

    StringRef name =
        toText(model.external_buffer_groups()->Get(buffer.group())->name());
    std::shared_ptr<llvm::MemoryBuffer> &file = files[buffer.group()];
    if (!file)
      file = openBeside(modelPath, name, location);
    if (!file)
      return failure();
    uint64_t size = file->getBufferSize();
    if (buffer.offset() > size || buffer.length() > size - buffer.offset())
      return emitError(location)
             << "'" << name << "' is cut short: external buffer " << buffer.id()
             << " is " << buffer.length() << " bytes at offset "
             << buffer.offset() << ", but the file has " << size;
    buffers[buffer.id()] = {file->getBufferStart() + buffer.offset(),
                            buffer.length()};
  }
  return success();
}

} // namespace nn::tflite
