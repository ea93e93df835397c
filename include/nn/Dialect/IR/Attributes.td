#ifndef NN_DIALECT_IR_ATTRIBUTES_TD
#define NN_DIALECT_IR_ATTRIBUTES_TD

include "mlir/IR/EnumAttr.td"
include "nn/Dialect/IR/Dialect.td"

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

#endif // NN_DIALECT_IR_ATTRIBUTES_TD
