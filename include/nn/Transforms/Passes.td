#ifndef NN_TRANSFORMS_PASSES_TD
#define NN_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def InferShapes : Pass<"nn-infer-shapes", "::mlir::ModuleOp"> {
  let summary = "Works out each `?` of a type, as a number or an expression";
}

def TrimOutputs : Pass<"nn-trim-outputs", "::mlir::ModuleOp"> {
  let summary = "Leaves out outputs, or all but their last position";
  let description = [{
    The positions are the last axis but one. The products and elementwise ops
    before such an output then compute only that position.
  }];
  let options = [
    ListOption<"drop", "drop", "std::string", "The outputs to leave out">,
    ListOption<"lastPosition", "last-position", "std::string",
               "The outputs to cut to their last position">];
}

def TieState : Pass<"nn-tie-state", "::mlir::ModuleOp"> {
  let summary = "Makes states of inputs and the outputs that are their next values";
  let description = [{
    Where the next value is the input with more joined on, the state grows. That
    axis becomes its first, so that it grows in place, and the result becomes only
    what is joined on.
  }];
  let options = [ListOption<"ties", "ties", "std::string",
                            "INPUT=OUTPUT, where a `*` is the same text in both">];
}

def FuseOps : Pass<"nn-fuse-ops", "::mlir::ModuleOp"> {
  let summary = "Recognises ops that are written out as smaller ones";
  let description = [{
    It finds layer normalisation, GELU, attention and rotary embeddings, and folds
    constant scales and biases into the product before them. A product of one-hot
    rows becomes a gather, and a pointwise convolution moves above an upsampling.
    A counted loop's products with each row of a sequence become one, before it.
  }];
}

def CancelTransposes : Pass<"nn-cancel-transposes", "::mlir::ModuleOp"> {
  let summary = "Moves transposes through ops that do not mind, until they cancel";
}

def FuseQuantization : Pass<"nn-fuse-quantization", "::mlir::ModuleOp"> {
  let summary = "Folds nn.dequantize and nn.quantize into the ops between them";
}

def ReleaseWeights : Pass<"nn-release-weights", "::mlir::ModuleOp"> {
  let summary = "Frees the memory of constants that are no longer used";
}

def Partition : Pass<"nn-partition", "::mlir::ModuleOp"> {
  let summary = "Places each op on a device, and outlines the steps as regions";
  let description = [{
    The steps, and their inputs and outputs, are in Android's order. The model's
    function is left with only `nn.step` ops, and the branches and loops that
    hold some. A further function follows it for each plan with fewer devices.
  }];
  let options = [
    Option<"devices", "devices", "std::string", "\"\"",
           "The JSON device file, or auto; only the CPU if empty">,
    Option<"policy", "policy", "std::string", "\"cost\"",
           "How ops are placed: cost or per-op">,
    Option<"preference", "preference", "std::string", "\"fast\"",
           "fast, sustained or low-power">,
    Option<"explain", "explain", "bool", "false",
           "Prints where each op runs, and why">,
    Option<"explainFormat", "explain-format", "std::string", "\"\"",
           "Explains as text, json or dot">,
    ListOption<"pin", "pin", "std::string", "NODE=DEVICE: runs the node there">,
    ListOption<"keepOff", "keep-off", "std::string",
               "NODE=DEVICE: runs the node anywhere else">,
    ListOption<"only", "only", "std::string",
               "The devices to use, by name and in this order; all if empty">,
    Option<"maxPlans", "max-plans", "unsigned", "8",
           "The most plans for each entry, from 1 to 8">,
    ListOption<"drivers", "driver", "std::string",
               "NAME=FILE: asks this driver which ops it takes">];
  let dependentDialects = ["::nn::NNDialect"];
}

def Schedule : Pass<"nn-schedule", "::mlir::ModuleOp"> {
  let summary = "Turns the partitioned function into the schedule";
  let description = "It also marks the tensors that can stay on their device.";
}

def PlanMemory : Pass<"nn-plan-memory", "::mlir::ModuleOp"> {
  let summary = "Lays out the tensors between steps in the arena";
}

#endif // NN_TRANSFORMS_PASSES_TD
