#ifndef NN_TRANSFORMS_PASSES_H
#define NN_TRANSFORMS_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace nn {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "nn/Transforms/Passes.h.inc"

} // namespace nn

#endif // NN_TRANSFORMS_PASSES_H
