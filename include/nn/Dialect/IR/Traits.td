#ifndef NN_DIALECT_IR_TRAITS_TD
#define NN_DIALECT_IR_TRAITS_TD

include "mlir/IR/OpBase.td"

class NN_Trait<string name> : NativeOpTrait<name> {
  let cppNamespace = "::nn";
}

// Partitioning gives the op to a device. Constants and `nn.size` are instead
// copied into each region that needs them.
def NN_Placed : NN_Trait<"Placed">;

// It steers the run, so no device can take it.
def NN_CpuOnly : NN_Trait<"CpuOnly">;

// Each element of the result comes from the operands' elements at its own
// position, after broadcasting.
def NN_Elementwise : NN_Trait<"Elementwise">;

// Each element of the result is an element of an operand, or zero.
def NN_MovesElements : NN_Trait<"MovesElements">;

// The same, but never a zero of its own, so it works on any encoding of them.
def NN_Rearranges : NN_Trait<"Rearranges">;

// Sums of products of the first two operands, and then an optional bias. All
// are real, or else i16 times i8 or i16, with i32 sums that wrap.
def NN_Contraction : NN_Trait<"Contraction">;

// The result's elements depend on each other, so one thread computes them.
def NN_Serial : NN_Trait<"Serial">;

// The attributes state the result's sizes, so a message about sizes gives them.
def NN_ExplicitShape : NN_Trait<"ExplicitShape">;

// The operands and the result have one element type, once dequantised.
def NN_OneElementType : NN_Trait<"OneElementType">;

// The same, for only some operands and results.
class NN_SameElements<string first, string second>
    : PredOpTrait<first # " and " # second # " have one element type",
        CPred<"::nn::getExpressedType(::nn::elementTypeOf($" # first # ")) == "
              "::nn::getExpressedType(::nn::elementTypeOf($" # second # "))">>;

#endif // NN_DIALECT_IR_TRAITS_TD
