// The table from an NNAPI operation to the function that builds it.

#ifndef NN_IMPORT_NNAPI_OPTABLE_H
#define NN_IMPORT_NNAPI_OPTABLE_H

#include "Node.h"

namespace nn::nnapi {

/// It yields real or stored values, for at least all outputs.
using BuildOp = mlir::LogicalResult (*)(Node &);

struct OpEntry {
  OperationCode code;
  BuildOp build;
};

#define NN_OP_FAMILY(family) llvm::ArrayRef<OpEntry> get##family##Ops();
#include "Import/NNAPI/Ops/Families.def"
#undef NN_OP_FAMILY

/// An `nn.custom`, for an extension's operation.
mlir::LogicalResult buildCustom(Node &node);

} // namespace nn::nnapi

#endif // NN_IMPORT_NNAPI_OPTABLE_H
