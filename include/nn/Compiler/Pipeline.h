#ifndef NN_COMPILER_PIPELINE_H
#define NN_COMPILER_PIPELINE_H

#include "nn/CodeGen/Passes.h"
#include "nn/Transforms/Passes.h"

namespace nn {

/// What the user changes of the model's inputs and outputs.
struct PortOptions {
  TrimOutputsOptions outputs;
  TieStateOptions state;
};

void buildSimplifyPipeline(mlir::OpPassManager &pm,
                           const PortOptions &ports = {});

/// All that lies between import and emission.
void buildPipeline(mlir::OpPassManager &pm, const PartitionOptions &partition,
                   const CPUOptions &target, const PortOptions &ports);

} // namespace nn

#endif // NN_COMPILER_PIPELINE_H
