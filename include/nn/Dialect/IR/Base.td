#ifndef NN_DIALECT_IR_BASE_TD
#define NN_DIALECT_IR_BASE_TD

include "mlir/Interfaces/SideEffectInterfaces.td"
include "nn/Dialect/IR/Attributes.td"
include "nn/Dialect/IR/Interfaces.td"
include "nn/Dialect/IR/Traits.td"
include "nn/Dialect/IR/Types.td"

class NN_Op<string mnemonic, list<Trait> traits = []>
    : Op<NN_Dialect, mnemonic, traits> {
  string details = "";
  // A test parses it. The types after its first colon are those of the values
  // that it does not define.
  string example = ?;
  let description = details # "\n\n    ```mlir" # example # "  ```\n";

  string activationFormat = " (`activation` $activation^)?";
  string typeFormat = " attr-dict `:` functional-type(operands, results)";
}

class NN_GraphOp<string mnemonic, list<Trait> traits = [NN_OneElementType],
                 list<string> overrides = []>
    : NN_Op<mnemonic, traits # [
        Pure, NN_Placed,
        DeclareOpInterfaceMethods<NN_GraphOpInterface, overrides>]>;

defvar NN_Counted = ["getOperationsPerElement"];
defvar NN_Permutable = DeclareOpInterfaceMethods<NN_PermutableOpInterface>;

#endif // NN_DIALECT_IR_BASE_TD
