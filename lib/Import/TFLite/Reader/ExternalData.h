#ifndef NN_IMPORT_TFLITE_READER_EXTERNALDATA_H
#define NN_IMPORT_TFLITE_READER_EXTERNALDATA_H

#include "mlir/IR/Location.h"
#include "nn/Import/TFLite/Schema_generated.h"
#include "llvm/Support/MemoryBuffer.h"

#include <map>

namespace nn::tflite {

/// The buffers that a model keeps in other files.
class ExternalData {
public:
  /// A model is someone else's text, so it may name only files in its folder.
  mlir::LogicalResult load(const Model &model, llvm::StringRef modelPath,
                           mlir::Location location);

  /// By `ExternalBuffer.id`.
  std::map<uint32_t, llvm::ArrayRef<char>> buffers;

private:
  /// By group.
  std::map<uint32_t, std::shared_ptr<llvm::MemoryBuffer>> files;
};

} // namespace nn::tflite

#endif // NN_IMPORT_TFLITE_READER_EXTERNALDATA_H
