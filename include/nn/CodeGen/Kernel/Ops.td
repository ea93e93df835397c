#ifndef NN_CODEGEN_KERNEL_OPS_TD
#define NN_CODEGEN_KERNEL_OPS_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Kernel_Dialect : Dialect {
  let name = "nnkernel";
  let cppNamespace = "::nn::kernel";
  let summary = "Regions as fused kernels, for any target";
  let hasOperationAttrVerify = 1;
}

class Kernel_Op<string mnemonic, list<Trait> traits = []>
    : Op<Kernel_Dialect, mnemonic, traits> {
  let hasVerifier = 1;
}

// Each target has a generator of its own for the op.
def Kernel_Root : NativeOpTrait<"Root"> {
  let cppNamespace = "::nn::kernel";
}

// Its result appears in registers, tile by tile.
def Kernel_TakesEpilogue : NativeOpTrait<"TakesEpilogue"> {
  let cppNamespace = "::nn::kernel";
}

class Kernel_Ints<int count>
    : ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<count>]>;

defvar Kernel_WinogradTile = ConfinedAttr<I64Attr, [AttrConstraint<CPred<
    "::llvm::is_contained({2, 4}, "
    "::llvm::cast<::mlir::IntegerAttr>($_self).getInt())">, "that is 2 or 4">]>;

class Kernel_WindowOp<string mnemonic, int weightRank>
    : Kernel_Op<mnemonic, [Pure, Kernel_Root, Kernel_TakesEpilogue]> {
  let arguments = (ins 4DTensorOf<[AnyType]>:$input,
                       TensorRankOf<[AnyType], [weightRank]>:$weights,
                       Optional<1DTensorOf<[AnyType]>>:$bias,
                       Kernel_Ints<2>:$strides, Kernel_Ints<2>:$dilations,
                       Kernel_Ints<4>:$padding);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    operands `strides` $strides `dilations` $dilations `padding` $padding
    attr-dict `:` functional-type(operands, results)
  }];
}

def Kernel_ConvOp : Kernel_WindowOp<"conv", 8> {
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

def Kernel_DepthwiseOp : Kernel_WindowOp<"depthwise", 4> {
  let summary = "A depthwise convolution with one output for each channel";
  let description = "The weights are [1, KH, KW, C].";
}

class Kernel_WinogradOp<string mnemonic, list<Trait> traits = []>
    : Kernel_Op<mnemonic, traits # [Pure, Kernel_Root]> {
  let results = (outs 4DTensorOf<[F32]>:$result);
  let assemblyFormat = [{
    operands `tile` $tile `padding` $padding attr-dict
    `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = [{
    /// The number of images, and of squares down and across each.
    Dims getGrid();
    /// The number of squares that are transformed at a time.
    Dim getStripSquares();
  }];
}

def Kernel_WinogradInputOp : Kernel_WinogradOp<"winograd_input"> {
  let summary = "Transforms an image for a 3x3 convolution by Winograd's method";
  let description = [{
    The output is cut into squares of `tile` pixels a side, each of which needs
    `tile + 2` a side of the input. The result holds S squares of
    (tile + 2)^2 * C elements, which are its last axis. If there are more than S,
    it holds one strip of S at a time, and the ops from here to
    `winograd_output` run for each strip.
  }];
  let arguments = (ins 4DTensorOf<[F32]>:$input, Kernel_WinogradTile:$tile,
                       Kernel_Ints<4>:$padding);
}

def Kernel_WinogradOutputOp : Kernel_WinogradOp<"winograd_output", [
    Kernel_TakesEpilogue, SameVariadicOperandSize]> {
  let summary = "Turns the products of transformed squares back into an image";
  let description = [{
    The transforms spread a NaN or an infinity over its square. Such a square is
    computed again, from the `image` and the plain `filter`, [3, 3, C, O], if it
    has them.
  }];
  let arguments = (ins 4DTensorOf<[F32]>:$input, Optional<4DTensorOf<[F32]>>:$image,
                       Optional<4DTensorOf<[F32]>>:$filter,
                       Kernel_WinogradTile:$tile,
                       Kernel_Ints<4>:$padding);
}

defvar Kernel_Place = OptionalAttr<ConfinedAttr<I64Attr, [IntNonNegative]>>;

def Kernel_KernelOp : Kernel_Op<"kernel", [IsolatedFromAbove]> {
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
                       Kernel_Place:$output,
                       Kernel_Place:$offset,
                       Kernel_Place:$buffer);
  let results = (outs AnyRankedTensor:$result);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    `(` $inputs `)` (`output` $output^)? (`offset` $offset^)?
    (`buffer` $buffer^)?
    attr-dict-with-keyword `:` functional-type(operands, results) $body
  }];
  let hasRegionVerifier = 1;
}

#endif // NN_CODEGEN_KERNEL_OPS_TD
