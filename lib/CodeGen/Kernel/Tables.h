// Embedding tables: constant matrices, of which a gather reads rows.

#ifndef NN_CODEGEN_KERNEL_TABLES_H
#define NN_CODEGEN_KERNEL_TABLES_H

#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn::kernel {

/// Whether `op` reads whole rows of a matrix, whose leading axes are 1.
bool readsRows(GatherOp op);

/// The `rows`, of any shape, of a matrix that is packed as [panels, columns,
/// 16]. One outside the panels is zeros. The result is [rows, columns].
mlir::Value gatherFromPanels(GraphBuilder &b, mlir::Value panels,
                             mlir::Value rows);

/// Makes each table that is also a product's weights the same bytes as their
/// packing.
void shareTables(mlir::Operation *root);

/// Makes `op` pick from a 16-bit table, if that loses nothing.
void narrowTable(GatherOp op);

} // namespace nn::kernel

#endif // NN_CODEGEN_KERNEL_TABLES_H
