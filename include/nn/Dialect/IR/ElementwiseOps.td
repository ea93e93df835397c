#ifndef NN_DIALECT_IR_ELEMENTWISEOPS_TD
#define NN_DIALECT_IR_ELEMENTWISEOPS_TD

include "nn/Dialect/IR/Base.td"

// Operands broadcast against each other as in NumPy. Integers wrap around.
class NN_ElementwiseOp<string mnemonic, string meaning,
                       list<Trait> traits = [NN_OneElementType]>
    : NN_GraphOp<mnemonic, traits # [NN_Elementwise]> {
  let summary = meaning;
  let assemblyFormat = "operands" # typeFormat;
  code inference = [{
    ::mlir::FailureOr<Dims> $cppClass::inferShape(SizeRules &rules) {
      return detail::inferBroadcastShape(*this, rules);
    }
  }];
  let extraClassDefinition = inference # [{
    ::mlir::OpFoldResult $cppClass::fold(FoldAdaptor adaptor) {
      return detail::foldElementwise(*this, adaptor.getOperands());
    }
  }];
  let hasFolder = 1;
}

class NN_UnaryOp<string mnemonic, string meaning, Type type = NN_Real>
    : NN_ElementwiseOp<mnemonic, meaning> {
  let example = "\n    %y = nn." # mnemonic # [{ %x : (tensor<4xf32>) -> tensor<4xf32>
  }];
  let arguments = (ins type:$input);
  let results = (outs type:$result);
}

class NN_BinaryExample<string mnemonic, string element> {
  string text = "\n    %y = nn." # mnemonic # !subst("T", element,
      [{ %a, %b : (tensor<2x3xT>, tensor<3xT>) -> tensor<2x3xT>
  }]);
}

class NN_BinaryOp<string mnemonic, string meaning, Type type = NN_Number>
    : NN_ElementwiseOp<mnemonic, meaning> {
  let example = NN_BinaryExample<mnemonic,
                                 !if(!eq(type, NN_Real), "f32", "i32")>.text;
  let arguments = (ins type:$lhs, type:$rhs);
  let results = (outs type:$result);
}

class NN_ArithmeticOp<string mnemonic, string meaning>
    : NN_ElementwiseOp<mnemonic, meaning,
                       [NN_OneElementType, NN_ActivationOpInterface]> {
  let example = NN_BinaryExample<mnemonic, "f32">.text;
  let arguments = (ins NN_Number:$lhs, NN_Number:$rhs,
                       NN_FusedActivation:$activation);
  let results = (outs NN_Number:$result);
  let assemblyFormat = "operands" # activationFormat # typeFormat;
}

def NN_AddOp : NN_ArithmeticOp<"add", "lhs + rhs">;
def NN_SubOp : NN_ArithmeticOp<"sub", "lhs - rhs">;
def NN_MulOp : NN_ArithmeticOp<"mul", "lhs * rhs">;
def NN_DivOp : NN_ArithmeticOp<"div", "lhs / rhs"> {
  let details = [{
    Integers round towards zero, and give 0 if rhs is 0.
  }];
}

def NN_RemOp : NN_BinaryOp<"rem", "The remainder of lhs / rhs"> {
  let details = [{
    It has the sign of lhs. Integers give lhs if rhs is 0.
  }];
}

def NN_MaxOp : NN_BinaryOp<"max", "The greater operand", NN_Ordered>;
def NN_MinOp : NN_BinaryOp<"min", "The lesser operand", NN_Ordered>;
def NN_PowOp : NN_BinaryOp<"pow", "lhs to the power of rhs"> {
  let details = [{
    A negative power of an integer is 0, unless of 1 or -1.
  }];
}

def NN_Atan2Op : NN_BinaryOp<"atan2", "The angle of the point (rhs, lhs)",
                             NN_Real>;
def NN_PReluOp
    : NN_BinaryOp<"prelu", "lhs, or lhs * rhs where lhs is negative", NN_Real>;

def NN_AndOp : NN_BinaryOp<"and", "The bits that both operands have", NN_Bits>;
def NN_OrOp : NN_BinaryOp<"or", "The bits that either operand has", NN_Bits>;
def NN_XorOp : NN_BinaryOp<"xor", "The bits that differ", NN_Bits>;

let details = [{
    A shift that is negative, or of the whole width or more, shifts out every
    bit. Shifting a signed integer right keeps its sign.
}] in {
def NN_ShiftLeftOp : NN_BinaryOp<"shift_left", "lhs << rhs", NN_Integers>;
def NN_ShiftRightOp : NN_BinaryOp<"shift_right", "lhs >> rhs", NN_Integers>;
}

def NN_CompareOp : NN_ElementwiseOp<"compare", "Compares lhs with rhs",
                                    [NN_SameElements<"lhs", "rhs">]> {
  let details = [{
    With a NaN, only `ne` holds.
  }];
  let example = [{
    %y = nn.compare lt %a, %b : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xi1>
  }];
  let arguments = (ins NN_Ordered:$lhs, NN_Ordered:$rhs,
                       NN_ComparisonAttr:$comparison);
  let results = (outs NN_Booleans:$result);
  let assemblyFormat = "$comparison operands" # typeFormat;
}

def NN_SelectOp : NN_ElementwiseOp<"select", "condition ? lhs : rhs", [
    NN_MovesElements, NN_SameElements<"lhs", "rhs">,
    NN_SameElements<"lhs", "result">]> {
  let example = [{
    %y = nn.select %flags, %a, %b
        : (tensor<4xi1>, tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  }];
  let arguments = (ins NN_Booleans:$condition, NN_Tensor:$lhs, NN_Tensor:$rhs);
  let results = (outs NN_Tensor:$result);
}

class NN_ConversionOp<string mnemonic, string meaning, Type type = NN_Plain>
    : NN_ElementwiseOp<mnemonic, meaning, []> {
  let arguments = (ins type:$input);
  let results = (outs type:$result);
}

def NN_CastOp : NN_ConversionOp<"cast", "x, as another type"> {
  let details = [{
    To a boolean it is `x != 0`. An integer wraps into a narrower one. A float
    becomes an integer by rounding towards zero and saturating, and NaN becomes
    0. Conversions to f16 go by way of f32.
  }];
  let example = [{
    %y = nn.cast %x : (tensor<4xf32>) -> tensor<4xui8>
  }];
}

def NN_BitcastOp : NN_ConversionOp<"bitcast",
    "The bits of x, as a type of equal width",
    RankedTensorOf<[F16, F32, F64, NN_Integer, Complex<F32>]>> {
  let details = [{
    Other ops only move complex numbers, so this is the way to their parts. The
    real one is in the low bits.
  }];
  let example = [{
    %y = nn.bitcast %x : (tensor<4xf32>) -> tensor<4xi32>
  }];
  let hasVerifier = 1;
}

def NN_AbsOp : NN_UnaryOp<"abs", "|x|", NN_Number>;
def NN_NegOp : NN_UnaryOp<"neg", "-x", NN_Number>;
def NN_FloorOp : NN_UnaryOp<"floor", "x, rounded down">;
def NN_CeilOp : NN_UnaryOp<"ceil", "x, rounded up">;
def NN_RoundOp : NN_UnaryOp<"round", "x, rounded to nearest with ties to even">;
def NN_SqrtOp : NN_UnaryOp<"sqrt", "The square root of x">;
def NN_ErfOp : NN_UnaryOp<"erf", "The error function of x">;
def NN_RsqrtOp : NN_UnaryOp<"rsqrt", "1 / sqrt(x)">;
def NN_ExpOp : NN_UnaryOp<"exp", "e to the power of x">;
def NN_LogOp : NN_UnaryOp<"log", "The natural logarithm of x">;
def NN_SinOp : NN_UnaryOp<"sin", "The sine of x">;
def NN_CosOp : NN_UnaryOp<"cos", "The cosine of x">;
def NN_TanhOp : NN_UnaryOp<"tanh", "The hyperbolic tangent of x">;
def NN_SigmoidOp : NN_UnaryOp<"sigmoid", "1 / (1 + exp(-x))">;
def NN_EluOp : NN_UnaryOp<"elu", "x, or exp(x) - 1 where x is negative">;
def NN_HardSwishOp : NN_UnaryOp<"hard_swish", "x * clamp(x + 3, 0, 6) / 6">;

def NN_GeluOp : NN_UnaryOp<"gelu", "x * (1 + erf(x / sqrt(2))) / 2"> {
  let details = [{
    With `approximate`, the usual tanh form stands for erf.
  }];
  let example = [{
    %y = nn.gelu %x approximate : (tensor<4xf32>) -> tensor<4xf32>
  }];
  let arguments = (ins NN_Real:$input, UnitAttr:$approximate);
  let assemblyFormat = "$input (`approximate` $approximate^)?" # typeFormat;
}

def NN_ClampOp : NN_UnaryOp<"clamp", "x, kept within [min, max]", NN_Number> {
  let details = [{
    Either bound may be infinite. NaN stays NaN.
  }];
  let example = [{
    %y = nn.clamp %x min -1.0 max 2.5 : (tensor<4xf32>) -> tensor<4xf32>
  }];
  let arguments = (ins NN_Number:$input, F32Attr:$min, F32Attr:$max);
  let assemblyFormat = "$input `min` $min `max` $max" # typeFormat;
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

#endif // NN_DIALECT_IR_ELEMENTWISEOPS_TD
