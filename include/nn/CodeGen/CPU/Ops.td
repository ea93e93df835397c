#ifndef NN_CODEGEN_CPU_OPS_TD
#define NN_CODEGEN_CPU_OPS_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def CPU_Dialect : Dialect {
  let name = "nncpu";
  let cppNamespace = "::nn::cpu";
  let summary = "Regions on their way to CPU code";
}

class CPU_Op<string mnemonic, list<Trait> traits = []>
    : Op<CPU_Dialect, mnemonic, traits>;

class CPU_Ints<int count>
    : ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<count>]>;

defvar CPU_WinogradTile = ConfinedAttr<I64Attr, [AttrConstraint<CPred<
    "::llvm::is_contained({2, 4}, "
    "::llvm::cast<::mlir::IntegerAttr>($_self).getInt())">, "that is 2 or 4">]>;

class CPU_WindowOp<string mnemonic, int weightRank> : CPU_Op<mnemonic, [Pure]> {
  let arguments = (ins 4DTensorOf<[AnyType]>:$input,
                       TensorRankOf<[AnyType], [weightRank]>:$weights,
                       Optional<1DTensorOf<[AnyType]>>:$bias,
                       CPU_Ints<2>:$strides, CPU_Ints<2>:$dilations,
                       CPU_Ints<4>:$padding);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    operands `strides` $strides `dilations` $dilations `padding` $padding
    attr-dict `:` functional-type(operands, results)
  }];
}

def CPU_ConvOp : CPU_WindowOp<"conv", 8> {
  let summary = "A convolution or matrix product, with packed weights";
  let description = [{
    The weights are [images, groups, panels, KH, KW, steps, panel width, step].
    A panel is 16 output channels, and a step is the input channels that one
    instruction multiplies: one float, or two integers.
    The last of each ends in zeros. `images` is 1, or N where each
    image has its own weights.

    The result's last axis is the channels. The others may have any shape that
    holds the N * OH * OW pixels. A dynamic number of channels is a multiple of
    the panel's width, and a dynamic depth one of the step.
  }];
}

def CPU_DepthwiseOp : CPU_WindowOp<"depthwise", 4> {
  let summary = "A depthwise convolution with one output for each channel";
  let description = "The weights are [1, KH, KW, C].";
}

class CPU_WinogradOp<string mnemonic> : CPU_Op<mnemonic, [Pure]> {
  let results = (outs 4DTensorOf<[F32]>:$result);
  let assemblyFormat = [{
    operands `tile` $tile `padding` $padding attr-dict
    `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = [{
    /// The number of images, and of squares down and across each.
    Dims getGrid();
  }];
}

def CPU_WinogradInputOp : CPU_WinogradOp<"winograd_input"> {
  let summary = "Transforms an image for a 3x3 convolution by Winograd's method";
  let description = [{
    The output is cut into squares of `tile` pixels a side, each of which needs
    `tile + 2` a side of the input. The result is [1, 1, S, (tile + 2)^2 * C].
    If there are more than S squares, it holds one strip of S at a time, and the
    ops from here to `winograd_output` run for each strip.
  }];
  let arguments = (ins 4DTensorOf<[F32]>:$input, CPU_WinogradTile:$tile,
                       CPU_Ints<4>:$padding);
}

def CPU_WinogradOutputOp : CPU_WinogradOp<"winograd_output"> {
  let summary = "Turns the products of transformed squares back into an image";
  let description = [{
    The transforms spread a NaN or an infinity over its square. Such a square is
    computed again, from the `image` and the plain `filter`, [3, 3, C, O].
  }];
  let arguments = (ins 4DTensorOf<[F32]>:$input, 4DTensorOf<[F32]>:$image,
                       4DTensorOf<[F32]>:$filter, CPU_WinogradTile:$tile,
                       CPU_Ints<4>:$padding);
}

def CPU_KernelOp : CPU_Op<"kernel", [IsolatedFromAbove]> {
  let summary = "Ops that become one loop nest";
  let description = [{
    The body holds a root, an epilogue or both. The root is a convolution, a
    reduction, a concatenation or a procedure. The epilogue is a parallel
    `linalg.generic`, which gets the root's result in registers.

    Once planned, the result lies at `offset` in the region's output `output`,
    or in scratch memory without one. One of dynamic size that is not an output
    has the working buffer number `buffer` to itself.
  }];
  let arguments = (ins Variadic<AnyRankedTensor>:$inputs,
                       OptionalAttr<I64Attr>:$output,
                       OptionalAttr<I64Attr>:$offset,
                       OptionalAttr<I64Attr>:$buffer);
  let results = (outs AnyRankedTensor:$result);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    `(` $inputs `)` (`output` $output^)? (`offset` $offset^)?
    (`buffer` $buffer^)?
    attr-dict-with-keyword `:` functional-type(operands, results) $body
  }];
}

def CPU_ExportOp : CPU_Op<"export"> {
  let summary = "Names the function that runs a region on an instruction set";
  let arguments = (ins StrAttr:$source, StrAttr:$isa,
                       FlatSymbolRefAttr:$function, I64Attr:$scratch_bytes,
                       TypedArrayAttrBase<ElementsAttr, "tensors">:$constants,
                       OptionalAttr<FlatSymbolRefAttr>:$shape_function);
  let assemblyFormat = [{
    $source `for` $isa `as` $function `scratch` $scratch_bytes
    `constants` $constants (`shapes` $shape_function^)? attr-dict
  }];
}

#endif // NN_CODEGEN_CPU_OPS_TD
