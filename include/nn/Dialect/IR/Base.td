#ifndef NN_DIALECT_IR_BASE_TD
#define NN_DIALECT_IR_BASE_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def NN_Dialect : Dialect {
  let name = "nn";
  let cppNamespace = "::nn";
  let summary = "Neural network graphs, and the schedules that run them";
  let description = [{
    Graph ops compute one tensor from others. Images are NHWC and padding is
    explicit. Regions, steps and the schedule say where and in what order the
    graph ops run.

    An op on quantised tensors means: dequantise the operands, compute, and
    quantise to the result's type.

    A dynamic size is an expression of symbols, in the type's encoding:
    `tensor<?x?x8xf32, #nn.dims<s0, div(s1 + 1, 2)>>`. A symbol gets its value
    where it first stands alone as a size of an argument, or of a result of
    `nn.if` or `nn.loop`, or else from `nn.size`. Ops that come later in that
    block, or inside those, may use it.
  }];
  let extraClassDeclaration = [{
    /// Above the number of every symbol that is in use.
    int64_t nextSymbol = 0;
  }];
  let hasConstantMaterializer = 1;
  let useDefaultAttributePrinterParser = 1;
}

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

class NN_Ints<int count>
    : ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<count>]>;

def NN_DimsAttr : AttrDef<NN_Dialect, "Dims"> {
  let mnemonic = "dims";
  let summary = "integers that are known only at run time";
  let parameters = (ins ArrayRefParameter<"::nn::Dim">:$dims);
  let hasCustomAssemblyFormat = 1;
}

// It is a plain array where all are static.
def NN_Dims : Attr<Or<[DenseI64ArrayAttr.predicate, NN_DimsAttr.predicate]>,
                   "list of sizes"> {
  let storageType = "::mlir::Attribute";
  let returnType = "::nn::Dims";
  let constBuilderCall = "::nn::getDimsAttr($_builder.getContext(), $0)";
  let convertFromStorage = "::nn::getDims($_self)";
}

def NN_Dim : Attr<CPred<"::nn::isDimAttr($_self)">, "size"> {
  let storageType = "::mlir::Attribute";
  let returnType = "::nn::Dim";
  let constBuilderCall = "::nn::getDimAttr($_builder.getContext(), $0)";
  let convertFromStorage = "::nn::getDims($_self).front()";
}

class NN_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::nn";
  let genSpecializedAttr = 0;
}

class NN_EnumAttr<EnumInfo info, string name> : EnumAttr<NN_Dialect, info, name>;

def NN_Activation : NN_Enum<"Activation", "a clamp of an op's result", [
  I32EnumAttrCase<"None", 0, "none">,
  I32EnumAttrCase<"Relu", 1, "relu">,
  I32EnumAttrCase<"Relu1", 2, "relu1">,
  I32EnumAttrCase<"Relu6", 3, "relu6">]>;

def NN_Reduction : NN_Enum<"Reduction", "how elements combine", [
  I32EnumAttrCase<"Sum", 0, "sum">,
  I32EnumAttrCase<"Mean", 1, "mean">,
  I32EnumAttrCase<"Product", 2, "product">,
  I32EnumAttrCase<"Max", 3, "max">,
  I32EnumAttrCase<"Min", 4, "min">]>;

def NN_Comparison : NN_Enum<"Comparison", "how two elements are compared", [
  I32EnumAttrCase<"Equal", 0, "eq">,
  I32EnumAttrCase<"NotEqual", 1, "ne">,
  I32EnumAttrCase<"Less", 2, "lt">,
  I32EnumAttrCase<"LessEqual", 3, "le">,
  I32EnumAttrCase<"Greater", 4, "gt">,
  I32EnumAttrCase<"GreaterEqual", 5, "ge">]>;

def NN_PadMode : NN_Enum<"PadMode", "what padding holds", [
  I32EnumAttrCase<"Constant", 0, "constant">,
  I32EnumAttrCase<"Reflect", 1, "reflect">,
  I32EnumAttrCase<"Symmetric", 2, "symmetric">,
  I32EnumAttrCase<"Edge", 3, "edge">,
  I32EnumAttrCase<"Wrap", 4, "wrap">]>;

def NN_Interpolation : NN_Enum<"Interpolation", "how a resize samples", [
  I32EnumAttrCase<"Nearest", 0, "nearest">,
  I32EnumAttrCase<"Linear", 1, "linear">]>;

def NN_Sampling : NN_Enum<"Sampling", "where a resize samples", [
  I32EnumAttrCase<"Asymmetric", 0, "asymmetric">,
  I32EnumAttrCase<"AlignCorners", 1, "align_corners">,
  I32EnumAttrCase<"HalfPixel", 2, "half_pixel">]>;

def NN_Preference : NN_Enum<"Preference", "what a plan is made for", [
  I32EnumAttrCase<"Fast", 0, "fast">,
  I32EnumAttrCase<"Sustained", 1, "sustained">,
  I32EnumAttrCase<"LowPower", 2, "low_power">]>;

def NN_ActivationAttr : NN_EnumAttr<NN_Activation, "activation">;
def NN_ReductionAttr : NN_EnumAttr<NN_Reduction, "reduction">;
def NN_ComparisonAttr : NN_EnumAttr<NN_Comparison, "comparison">;
def NN_PadModeAttr : NN_EnumAttr<NN_PadMode, "pad_mode">;
def NN_InterpolationAttr
    : NN_EnumAttr<NN_Interpolation, "interpolation">;
def NN_SamplingAttr : NN_EnumAttr<NN_Sampling, "sampling">;
def NN_PreferenceAttr : NN_EnumAttr<NN_Preference, "preference">;

defvar NN_FusedActivation =
    DefaultValuedAttr<NN_ActivationAttr, "::nn::Activation::None">;

def NN_GraphOpInterface : OpInterface<"GraphOp"> {
  let cppNamespace = "::nn";
  let description = "An op of the model, which the partitioner places.";
  let methods = [
    InterfaceMethod<[{
      The result's shape, from the operands and attributes. Emits an error if
      those do not fit together, so it also serves as the op's verifier. What
      can be told only at run time is left in `rules`.
    }], "::mlir::FailureOr<::nn::Dims>", "inferShape",
        (ins "::nn::SizeRules &":$rules)>,
    InterfaceMethod<[{
      Arithmetic operations for one element of the result. A multiply-add
      counts as two.
    }], "int64_t", "getOperationsPerElement", (ins), "", "return 1;">,
    InterfaceMethod<"Checks only the constraints that TableGen states.",
                    "::mlir::LogicalResult", "verifyDefinition", (ins),
                    "return $_op.verifyInvariantsImpl();">
  ];
  let extraClassDeclaration = [{
    /// Both count a dynamic dimension as a typical size.
    double getOperationCount();
    double getBytesMoved();
  }];
  let verify = "return ::nn::detail::verifyGraphOp($_op);";
}

def NN_ActivationOpInterface : OpInterface<"ActivationOp"> {
  let cppNamespace = "::nn";
  let description = "An op that can clamp its own result.";
  let methods = [
    InterfaceMethod<"", "::nn::Activation", "getActivation">,
    InterfaceMethod<"", "void", "setActivation",
                    (ins "::nn::Activation":$activation)>
  ];
}

// The operands and the result have one element type, once dequantised.
def NN_OneElementType : NativeOpTrait<"OneElementType"> {
  let cppNamespace = "::nn";
}

// Each element of the result is an element of an operand, or zero.
def NN_MovesElements : NativeOpTrait<"MovesElements"> {
  let cppNamespace = "::nn";
}

// Sums of products of the first two operands, and then an optional bias. All
// are real, or else i16 times i8 or i16, with i32 sums that wrap.
def NN_Contraction : NativeOpTrait<"Contraction"> {
  let cppNamespace = "::nn";
}

// The same, for only some operands and results.
class NN_SameElements<string first, string second>
    : PredOpTrait<first # " and " # second # " have one element type",
        CPred<"::nn::getExpressedType(::nn::elementTypeOf($" # first # ")) == "
              "::nn::getExpressedType(::nn::elementTypeOf($" # second # "))">>;

class NN_Op<string mnemonic, list<Trait> traits = []>
    : Op<NN_Dialect, mnemonic, traits> {
  string activationFormat = " (`activation` $activation^)?";
  string typeFormat = " attr-dict `:` functional-type(operands, results)";
}

class NN_GraphOp<string mnemonic, list<Trait> traits = [NN_OneElementType],
                 list<string> overrides = []>
    : NN_Op<mnemonic, traits # [
        Pure, DeclareOpInterfaceMethods<NN_GraphOpInterface, overrides>]>;

defvar NN_Counted = ["getOperationsPerElement"];

#endif // NN_DIALECT_IR_BASE_TD
