// Sequences, which no op of the dialect has. While their length is static they
// are lists of values. Any other is packed into two tensors, and grows by
// concatenation on their first axes, which a loop does in place.
#ifndef NN_IMPORT_ONNX_OPS_UTILS_SEQUENCE_H
#define NN_IMPORT_ONNX_OPS_UTILS_SEQUENCE_H

#include "Import/ONNX/Node.h"

namespace nn::onnx {

/// What some tensors have in common.
struct Layout {
  void include(const Layout &other);
  bool operator==(const Layout &) const = default;

  /// Null while there is no tensor.
  mlir::Type element = {};
  /// A size is unknown where they may differ.
  Dims shape = {};
  /// Whether they differ in rank or type, so that they cannot be packed.
  bool isMixed = false;
};

/// One tensor of a sequence, or any number of them, packed.
struct Part {
  Part(mlir::Value tensor) : elements(tensor) {}
  Part(mlir::Value elements, mlir::Value table, Dims shape)
      : elements(elements), table(table), shape(std::move(shape)) {}

  Dim getLength() const { return table ? dimsOf(table)[0] : 1; }
  Layout getLayout() const {
    return {elementTypeOf(elements), table ? shape : dimsOf(elements)};
  }
  bool operator==(const Part &) const = default;

  /// If they are packed, it has one axis.
  mlir::Value elements;
  /// int32, with a row for each tensor: its offset in `elements`, and then its
  /// shape. Null for a single tensor.
  mlir::Value table;
  /// As in Layout.
  Dims shape;
};

/// `layout` has an element type, and includes that of each part.
Part packParts(GraphBuilder &b, llvm::ArrayRef<Part> parts,
               const Layout &layout);

/// It never changes. Its functions give null once the builder has failed.
class Sequence {
public:
  using Pointer = std::shared_ptr<const Sequence>;

  static Pointer make(GraphBuilder &b, llvm::ArrayRef<Part> parts);

  /// Once it has been packed, what is built on it must build on that, or a loop
  /// would have two copies to grow.
  llvm::ArrayRef<Part> getParts() const {
    return packed && !isList() ? llvm::ArrayRef(*packed)
                               : llvm::ArrayRef(store->data(), count);
  }
  /// Whether each part is a single tensor.
  bool isList() const { return !hasPackedPart; }
  Dim getLength() const { return length; }
  const Layout &getLayout() const { return layout; }
  /// All of it as one part. That is built once, where the sequence was, so that
  /// a loop which reads it does not pack it on each iteration.
  mlir::FailureOr<Part> pack(GraphBuilder &b) const;

  // A position is checked, and a negative one counts from the end.

  mlir::Value get(GraphBuilder &b, Dim position) const;
  Pointer insert(GraphBuilder &b, Dim position, mlir::Value tensor) const;
  Pointer erase(GraphBuilder &b, Dim position) const;

private:
  void add(const Part &part);
  Pointer append(GraphBuilder &b, mlir::Value tensor) const;
  Dim resolve(GraphBuilder &b, Dim position, Dim last) const;

  /// Its first `count` are this sequence's. Those that were made by appending
  /// to it share them.
  std::shared_ptr<std::vector<Part>> store;
  size_t count = 0;
  Dim length;
  Layout layout;
  bool hasPackedPart = false;
  /// Any op of the block in which it was made.
  mlir::Operation *anchor = nullptr;
  mutable std::optional<Part> packed;
};

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_OPS_UTILS_SEQUENCE_H
