#ifndef NN_TARGET_GRAPH_PAYLOADWRITER_H
#define NN_TARGET_GRAPH_PAYLOADWRITER_H

#include "nn/Devices/Backend.h"
#include "nn/Runtime/model_abi.h"

namespace nn {

/// Lays out a payload that is a header, and then arrays that offsets point to.
class PayloadWriter {
public:
  explicit PayloadWriter(size_t headerBytes) {
    payload.bytes.resize(headerBytes);
  }

  /// These return the offset.
  template <typename T>
  uint64_t append(llvm::ArrayRef<T> items) {
    // Padding would make the bytes differ from one compile to the next.
    static_assert(std::is_scalar_v<T> ||
                  std::has_unique_object_representations_v<T>);
    uint64_t offset = llvm::alignTo(payload.bytes.size(), Payload::kAlignment);
    payload.bytes.resize(offset);
    payload.bytes.append(reinterpret_cast<const char *>(items.begin()),
                         reinterpret_cast<const char *>(items.end()));
    return offset;
  }
  uint64_t appendText(llvm::StringRef text);

  /// `value` is null for a tensor that is left out.
  nn_custom_tensor describe(mlir::Value value, uint32_t source, uint32_t index);
  /// With `dims` in place of the value's shape.
  nn_custom_tensor describe(mlir::Value value, uint32_t source, uint32_t index,
                            llvm::ArrayRef<int64_t> dims);
  /// Returns its index.
  uint32_t addConstant(mlir::Attribute constant) {
    payload.constants.push_back(constant);
    return payload.constants.size() - 1;
  }
  /// Of a region's argument, or of a constant, which joins the payload's.
  nn_custom_tensor describeInput(mlir::Value input);

  template <typename Header>
  Payload finish(const Header &header) {
    static_assert(std::has_unique_object_representations_v<Header>);
    std::memcpy(payload.bytes.data(), &header, sizeof header);
    return std::move(payload);
  }

private:
  Payload payload;
};

} // namespace nn

#endif // NN_TARGET_GRAPH_PAYLOADWRITER_H
