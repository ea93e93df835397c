// Traits.td says what each one means.

#ifndef NN_DIALECT_IR_TRAITS_H
#define NN_DIALECT_IR_TRAITS_H

#include "mlir/IR/OpDefinition.h"

namespace nn {

namespace detail {
mlir::LogicalResult verifyOneElementType(mlir::Operation *op);
mlir::LogicalResult verifyContraction(mlir::Operation *op);
} // namespace detail

template <typename Op>
struct Placed : mlir::OpTrait::TraitBase<Op, Placed> {};

template <typename Op>
struct CpuOnly : mlir::OpTrait::TraitBase<Op, CpuOnly> {};

template <typename Op>
struct Elementwise : mlir::OpTrait::TraitBase<Op, Elementwise> {};

template <typename Op>
struct MovesElements : mlir::OpTrait::TraitBase<Op, MovesElements> {};

template <typename Op>
struct Rearranges : mlir::OpTrait::TraitBase<Op, Rearranges> {};

template <typename Op>
struct Serial : mlir::OpTrait::TraitBase<Op, Serial> {};

template <typename Op>
struct ExplicitShape : mlir::OpTrait::TraitBase<Op, ExplicitShape> {};

template <typename Op>
struct OneElementType : mlir::OpTrait::TraitBase<Op, OneElementType> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) {
    return detail::verifyOneElementType(op);
  }
};

template <typename Op>
struct Contraction : mlir::OpTrait::TraitBase<Op, Contraction> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) {
    return detail::verifyContraction(op);
  }
};

} // namespace nn

#endif // NN_DIALECT_IR_TRAITS_H
