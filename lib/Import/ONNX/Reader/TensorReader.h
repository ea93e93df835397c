#ifndef NN_IMPORT_ONNX_READER_TENSORREADER_H
#define NN_IMPORT_ONNX_READER_TENSORREADER_H

#include "DataType.h"

#include "nn/Dialect/Utils/GraphBuilder.h"
#include "nn/Import/ONNX/Schema.pb.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"

namespace nn::onnx {

/// Makes constants of a file's tensors. Each call gives a new op, since it may
/// be in another block, but the data is read once.
class TensorReader {
public:
  explicit TensorReader(llvm::StringRef modelPath) : modelPath(modelPath) {}

  Constant read(GraphBuilder &b, const proto::Tensor &tensor);
  Constant read(GraphBuilder &b, const proto::SparseTensor &tensor);

private:
  mlir::ElementsAttr decode(GraphBuilder &b, const proto::Tensor &tensor);
  mlir::ElementsAttr decode(GraphBuilder &b, const proto::SparseTensor &tensor);
  mlir::FailureOr<llvm::StringRef> readExternal(GraphBuilder &b,
                                                const proto::Tensor &tensor,
                                                uint64_t expectedBytes);

  llvm::StringRef modelPath;
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> files;
  llvm::DenseMap<const void *, mlir::ElementsAttr> decoded;
};

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_READER_TENSORREADER_H
