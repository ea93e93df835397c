#ifndef NN_DIALECT_IR_TYPES_TD
#define NN_DIALECT_IR_TYPES_TD

include "mlir/IR/OpBase.td"

def NN_Quantized : Type<CPred<"::nn::isQuantized($_self)">, "uniform quantised">;
// Integers without a sign are signed.
def NN_Integer : AnyTypeOf<[I8, I16, I32, I64, UI8, UI16, UI32, UI64]>;

def NN_Real : RankedTensorOf<[F32, F64, NN_Quantized]>;
def NN_Number : RankedTensorOf<[F32, F64, NN_Quantized, NN_Integer]>;
def NN_Ordered : RankedTensorOf<[F32, F64, NN_Quantized, NN_Integer, I1]>;
def NN_Plain : RankedTensorOf<[F16, F32, F64, NN_Integer, I1]>;
def NN_Integers : RankedTensorOf<[NN_Integer]>;
def NN_Bits : RankedTensorOf<[NN_Integer, I1]>;
def NN_Booleans : RankedTensorOf<[I1]>;
def NN_Indices : RankedTensorOf<[I32, I64]>;
def NN_Tensor : Type<CPred<"::nn::isGraphTensor($_self)">,
                     "ranked tensor of numbers or booleans",
                     "::mlir::RankedTensorType">;
def NN_Constant : Type<Or<[NN_Tensor.predicate, RankedTensorOf<[BF16]>.predicate]>,
                       NN_Tensor.summary, "::mlir::RankedTensorType">;

#endif // NN_DIALECT_IR_TYPES_TD
