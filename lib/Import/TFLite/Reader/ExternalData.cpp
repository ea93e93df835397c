#include "ExternalData.h"

#include "ModelFile.h"

#include "Import/Common/WeightFiles.h"
#include "mlir/IR/Diagnostics.h"

using namespace mlir;

namespace nn::tflite {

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
      file = openWeightFile(modelPath, name, location);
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
