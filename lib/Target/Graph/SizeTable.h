#ifndef NN_TARGET_GRAPH_SIZETABLE_H
#define NN_TARGET_GRAPH_SIZETABLE_H

#include "mlir/IR/TypeRange.h"
#include "nn/Dialect/IR/Tensors.h"
#include "nn/Runtime/graph.h"

#include <map>

namespace nn {

/// A graph's dynamic sizes, as steps of arithmetic on its inputs' shapes.
class SizeTable {
public:
  explicit SizeTable(mlir::TypeRange inputs);

  int64_t indexOf(Dim size);
  llvm::ArrayRef<nn_graph_size> getRecords() const { return records; }
  /// A step has an input for each of its symbols. A question may lack one, and
  /// then gains an input that no node reads.
  uint32_t countInputs() const { return inputCount; }

private:
  int64_t indexOf(const Atom *atom);
  int64_t add(nn_graph_size_kind kind, int64_t a, int64_t b = 0);

  uint32_t inputCount;
  /// An input and an axis for each symbol.
  llvm::DenseMap<const Atom *, std::pair<int64_t, int64_t>> axes;
  llvm::DenseMap<const Atom *, int64_t> atoms;
  std::map<std::tuple<nn_graph_size_kind, int64_t, int64_t>, int64_t> known;
  llvm::SmallVector<nn_graph_size> records;
};

} // namespace nn

#endif // NN_TARGET_GRAPH_SIZETABLE_H
