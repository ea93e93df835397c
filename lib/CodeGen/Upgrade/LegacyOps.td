#ifndef NN_CODEGEN_UPGRADE_LEGACYOPS_TD
#define NN_CODEGEN_UPGRADE_LEGACYOPS_TD

include "nn/CodeGen/CPU/Ops.td"

// The kernel ops as release 0.1.0 printed them, in the nncpu dialect. They only
// parse, and must never change.
class Legacy_Op<string mnemonic, list<Trait> traits = []>
    : Op<CPU_Dialect, mnemonic, traits> {
  let cppNamespace = "::nn::legacy";
  let results = (outs AnyRankedTensor:$result);
  string typeFormat = " attr-dict `:` functional-type(operands, results)";
}

class Legacy_WindowOp<string mnemonic> : Legacy_Op<mnemonic> {
  let arguments = (ins AnyRankedTensor:$input, AnyRankedTensor:$weights,
                       Optional<AnyRankedTensor>:$bias,
                       DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$dilations,
                       DenseI64ArrayAttr:$padding);
  let assemblyFormat = [{
    operands `strides` $strides `dilations` $dilations `padding` $padding
  }] # typeFormat;
}

def Legacy_ConvOp : Legacy_WindowOp<"conv">;
def Legacy_DepthwiseOp : Legacy_WindowOp<"depthwise">;

// The result is [N, squares down, squares across, (tile + 2)^2 * C], and
// `padding` is the zeros above and to the left.
def Legacy_WinogradInputOp : Legacy_Op<"winograd_input"> {
  let arguments = (ins 4DTensorOf<[F32]>:$input,
                       ConfinedAttr<I64Attr, [IntPositive]>:$tile,
                       ConfinedAttr<DenseI64ArrayAttr,
                                    [DenseArrayCount<2>]>:$padding);
  let results = (outs 4DTensorOf<[F32]>:$result);
  let assemblyFormat = "$input `tile` $tile `padding` $padding" # typeFormat;
}

def Legacy_WinogradOutputOp : Legacy_Op<"winograd_output"> {
  let arguments = (ins AnyRankedTensor:$input, I64Attr:$tile);
  let assemblyFormat = "$input `tile` $tile" # typeFormat;
}

def Legacy_KernelOp : Legacy_Op<"kernel", [IsolatedFromAbove]> {
  let arguments = (ins Variadic<AnyRankedTensor>:$inputs,
                       OptionalAttr<I64Attr>:$output,
                       OptionalAttr<I64Attr>:$offset,
                       OptionalAttr<I64Attr>:$buffer);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    `(` $inputs `)` (`output` $output^)? (`offset` $offset^)?
    (`buffer` $buffer^)?
    attr-dict-with-keyword `:` functional-type(operands, results) $body
  }];
}

#endif // NN_CODEGEN_UPGRADE_LEGACYOPS_TD
