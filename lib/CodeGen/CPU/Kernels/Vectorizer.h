#ifndef NN_CODEGEN_CPU_KERNELS_VECTORIZER_H
#define NN_CODEGEN_CPU_KERNELS_VECTORIZER_H

#include "Emitter.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace nn::cpu {

/// The address of each tensor that a kernel reads.
using Pointers = llvm::DenseMap<mlir::Value, mlir::Value>;

/// Emits the body of a `linalg.generic` for one vector of its iteration space.
///
/// What is the same in all lanes stays scalar, and index arithmetic stays
/// symbolic while it is linear. So a load becomes one scalar load, one vector
/// load, or one load for each lane, whichever its address allows.
class Vectorizer {
public:
  /// The lanes run along the coordinate of `position` that has `Index::lane()`.
  Vectorizer(Emitter &b, const Pointers &pointers,
             mlir::linalg::GenericOp generic, llvm::ArrayRef<Index> position,
             int64_t lanes)
      : b(b), pointers(pointers), generic(generic), position(position),
        lanes(lanes) {}

  /// Uses `vector` for the elements of the input `tensor`, not memory.
  void supply(mlir::Value tensor, mlir::Value vector);
  /// The same, for only one of the ways in which it is read.
  void supply(mlir::OpOperand &input, mlir::Value vector);
  /// The vector for a value of the body. Emits only what it depends on.
  mlir::Value getVector(mlir::Value scalar);
  /// The coordinates of the operand's elements.
  Position locate(mlir::OpOperand &operand);

private:
  /// A scalar if it is the same in all lanes, or else a vector.
  mlir::Value get(mlir::Value scalar);
  mlir::Value compute(mlir::Value scalar);
  mlir::Value computeLanewise(mlir::Operation *op);
  /// Null if the value differs between lanes by other than a constant step.
  std::optional<Index> getIndex(mlir::Value scalar);
  std::optional<Index> computeLinear(mlir::Operation *op);

  mlir::Value loadAt(mlir::Value tensor, const Index &offset);
  mlir::Value loadChecked(mlir::Value tensor, mlir::ValueRange indices,
                          llvm::ArrayRef<int64_t> checked,
                          mlir::Value otherwise);
  mlir::Value loadMasked(mlir::Value tensor, const Index &offset,
                         mlir::Value mask, mlir::Value otherwise);
  mlir::Value gather(mlir::Value tensor, mlir::Value offsets);

  Emitter &b;
  const Pointers &pointers;
  mlir::linalg::GenericOp generic;
  llvm::ArrayRef<Index> position;
  int64_t lanes;
  llvm::DenseMap<mlir::Value, mlir::Value> values;
  llvm::DenseMap<mlir::Value, std::optional<Index>> indices;
};

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_VECTORIZER_H
