#ifndef NN_CODEGEN_KERNEL_OPS_TD
#define NN_CODEGEN_KERNEL_OPS_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "nn/Dialect/IR/Attributes.td"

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

defvar Kernel_Zero = DefaultValuedAttr<SI32Attr, "0">;

// The input is floats, i16, or bytes that may be unsigned. The padding holds
// `fill`. Float weights may be narrower than the input.
class Kernel_WindowOp<string mnemonic, int weightRank, dag attributes = (ins)>
    : Kernel_Op<mnemonic, [Pure, Kernel_Root, Kernel_TakesEpilogue]> {
  let arguments = !con((ins 4DTensorOf<[AnyType]>:$input,
                            TensorRankOf<[AnyType], [weightRank]>:$weights,
                            Variadic<AnyRankedTensor>:$extras,
                            Kernel_Ints<2>:$strides, Kernel_Ints<2>:$dilations,
                            Kernel_Ints<4>:$padding, Kernel_Zero:$fill,
                            UnitAttr:$is_unsigned),
                       attributes);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    operands `strides` $strides `dilations` $dilations `padding` $padding
    attr-dict `:` functional-type(operands, results)
  }];
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$input,
      "::mlir::Value":$weights, "::mlir::Value":$bias,
      "::llvm::ArrayRef<int64_t>":$strides, "::llvm::ArrayRef<int64_t>":$dilations,
      "::llvm::ArrayRef<int64_t>":$padding), [{
    $_state.addTypes(type);
    $_state.addOperands({input, weights});
    if (bias)
      $_state.addOperands(bias);
    Properties &own = $_state.getOrAddProperties<Properties>();
    own.strides = $_builder.getDenseI64ArrayAttr(strides);
    own.dilations = $_builder.getDenseI64ArrayAttr(dilations);
    own.padding = $_builder.getDenseI64ArrayAttr(padding);
  }]>];
  code windowDeclaration = [{
    /// The filter's rows and columns.
    ::llvm::ArrayRef<int64_t> getTaps();
    /// The extras are a bias and then an order. Either is null if it is absent.
    ::mlir::Value getBias() { return getExtras().empty() ? nullptr : getExtras()[0]; }
    ::mlir::Value getOrder() { return getExtras().size() < 2 ? nullptr : getExtras()[1]; }
  }];
  let extraClassDeclaration = windowDeclaration;
}

def Kernel_ConvOp : Kernel_WindowOp<"conv", 8, (ins
    Kernel_Zero:$weight_offset, UnitAttr:$small_pairs, UnitAttr:$may_round,
    OptionalAttr<Kernel_Ints<2>>:$window,
    OptionalAttr<Kernel_WinogradTile>:$winograd,
    OptionalAttr<ConfinedAttr<I64Attr, [IntMinValue<1>, IntMaxValue<4>]>>:$chain)> {
  let summary = "A convolution or matrix product, with packed weights";
  let description = [{
    The weights are [images, groups, panels, KH, KW, steps, panel width, step].
    A panel is 16 output channels, and a step is the input channels that lie
    together for each: four for bytes, two for i16, and one or two for floats.
    The last of each ends in zeros. `images` is 1, or N where each
    image has its own weights.

    With a `window`, the filter has that many rows and columns, KH and KW are 1,
    and the steps run through all of its taps. Such a convolution may take bytes,
    and one that `may_round` may round its input to the weights' type.

    `weight_offset` is added to each weight. With `small_pairs`, the sum of two
    neighbouring weights, each times any unsigned byte, fits in an i16.

    A `chain` is that many steps whose pairs still fit in an i16 when they are
    added up. It comes with an order, a ui16 [groups, panels, 1 + whole steps].
    Each row has a count of chains, their steps, and then all the other steps.

    With `winograd`, the weights allow Winograd's method with squares of that many
    pixels a side. An instruction set takes it if it has no faster multiplier.

    The result's last axis is the channels. The others may have any shape that
    holds the N * OH * OW pixels. A dynamic number of channels is a multiple of
    the panel's width, and a dynamic depth one of the step.
  }];
  let extraClassDeclaration = windowDeclaration # [{
    /// With a `window`: the steps that do not end in padding.
    int64_t countWholeSteps();
  }];
}

def Kernel_DepthwiseOp : Kernel_WindowOp<"depthwise", 4> {
  let summary = "A depthwise convolution with one output for each channel";
  let description = "The weights are [1, KH, KW, C].";
}

// Release 0.1.0 wrote a Winograd convolution as these two, around an
// `nnkernel.conv` with a group for each place. Stored IR has only the
// transformed weights, so it cannot become anything else.
class Kernel_WinogradOp<string mnemonic, list<Trait> traits = []>
    : Kernel_Op<mnemonic, traits # [Pure, Kernel_Root]> {
  let arguments = (ins 4DTensorOf<[F32]>:$input, Kernel_WinogradTile:$tile,
                       Kernel_Ints<4>:$padding);
  let results = (outs 4DTensorOf<[F32]>:$result);
  let assemblyFormat = [{
    operands `tile` $tile `padding` $padding attr-dict
    `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = [{
    /// The shape of the convolution's result, but for its channels.
    Dims getPixels();
  }];
}

def Kernel_WinogradInputOp : Kernel_WinogradOp<"winograd_input"> {
  let summary = "Transforms an image for a 3x3 convolution by Winograd's method";
  let description = [{
    The result's last axis is a square's (tile + 2)^2 places of C channels.
  }];
}

def Kernel_WinogradOutputOp
    : Kernel_WinogradOp<"winograd_output", [Kernel_TakesEpilogue]> {
  let summary = "Turns the products of transformed squares back into an image";
}

def Kernel_BlockProductOp : Kernel_Op<"block_product", [
    Pure, Kernel_Root, Kernel_TakesEpilogue, AttrSizedOperandSegments]> {
  let summary = "A matrix product with the weights of an `nn.block_constant`";
  let description = [{
    The codes are [panels, words, 16], for an even number of panels. Each byte of
    a word holds one code of each four, from its low bits up, so a mask gives four
    neighbours. The scales and zero points are [panels, blocks, 16].

    The result's last axis is the channels, and the others hold the input's rows.
    One that `may_round` may quantise each block of a row to 8 bits.
  }];
  let arguments = (ins 2DTensorOf<[F32]>:$input, 3DTensorOf<[I32]>:$codes,
                       3DTensorOf<[F32, F16, BF16]>:$scales,
                       Optional<3DTensorOf<[I8, UI8]>>:$zero_points,
                       Optional<1DTensorOf<[F32]>>:$bias, I64Attr:$bits,
                       UnitAttr:$may_round);
  let results = (outs RankedTensorOf<[F32]>:$result);
  let assemblyFormat = [{
    $input `,` $codes `,` $scales (`zero_points` $zero_points^)? (`bias` $bias^)?
    `bits` $bits attr-dict `:` functional-type(operands, results)
  }];
}

def Kernel_FlashAttentionOp : Kernel_Op<"flash_attention", [
    Pure, Kernel_Root, AttrSizedOperandSegments]> {
  let summary = "`nn.attention`, on matrices that lie anywhere in their tensors";
  let description = [{
    `sizes` are the number of heads, over all of the batch, and L, S, D and E.
    Each view is an offset, the distance between two rows, and then pairs of a
    size and a distance: the head's number is split by the sizes, and each part
    moves that far. The elements of a row are neighbours.

    With a `cache`, the keys and the values each lie in two tensors, with the same
    view: their first `cached` rows in the cache's, and the rest in their own.

    One that `is_split` cuts the keys into as many parts as the result's first
    axis has, so that threads can share one or two queries. For more, there is one
    part. Each row of a part is weighted values, and then a score and a sum of
    weights that are relative to it, for later ops to merge.

    One that `may_round` may round its factors to bfloat16.
  }];
  let arguments = (ins RankedTensorOf<[F32]>:$query, RankedTensorOf<[F32]>:$key,
                       RankedTensorOf<[F32]>:$value,
                       Optional<RankedTensorOf<[F32]>>:$mask,
                       Variadic<RankedTensorOf<[F32]>>:$cache,
                       OptionalAttr<NN_Dim>:$cached, NN_Dims:$sizes,
                       NN_Dims:$query_view, NN_Dims:$key_view, NN_Dims:$value_view,
                       OptionalAttr<NN_Dims>:$mask_view, NN_Dims:$result_view,
                       F32Attr:$scale, OptionalAttr<NN_Dims>:$window,
                       DefaultValuedAttr<F32Attr, "0.0">:$cap,
                       UnitAttr:$clears_hidden, UnitAttr:$clears_nan,
                       UnitAttr:$may_round, UnitAttr:$is_split);
  let results = (outs RankedTensorOf<[F32]>:$result);
  let assemblyFormat = [{
    $query `,` $key `,` $value (`,` $mask^)? (`cache` `(` $cache^ `)`)?
    attr-dict `:` functional-type(operands, results)
  }];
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
