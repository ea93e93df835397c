#ifndef NN_COMPILER_PIPELINE_H
#define NN_COMPILER_PIPELINE_H

#include "nn/CodeGen/Passes.h"
#include "nn/Transforms/Passes.h"

namespace nn {

void buildSimplifyPipeline(mlir::OpPassManager &pm);

/// All that lies between import and emission.
void buildPipeline(mlir::OpPassManager &pm, const PartitionOptions &partition,
                   const CPUOptions &target);

} // namespace nn

#endif // NN_COMPILER_PIPELINE_H
