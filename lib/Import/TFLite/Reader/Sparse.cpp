// A sparse tensor is a tree with a level for each axis, and for each axis of
// its blocks. The leaves, in order, are its stored values.

#include "Sparse.h"

#include "mlir/IR/Diagnostics.h"

using namespace mlir;

namespace nn::tflite {

template <typename Vector>
static Shape readValues(const void *table) {
  const auto *values = static_cast<const Vector *>(table)->values();
  return values ? Shape(values->begin(), values->end()) : Shape();
}

static Shape readIndices(SparseIndexVector type, const void *table) {
  if (table && type == SparseIndexVector::Int32Vector)
    return readValues<Int32Vector>(table);
  if (table && type == SparseIndexVector::Uint16Vector)
    return readValues<Uint16Vector>(table);
  if (table && type == SparseIndexVector::Uint8Vector)
    return readValues<Uint8Vector>(table);
  return {};
}

/// Replaces each node, given by its first dense element, with its children.
static bool descend(std::vector<int64_t> &nodes, const DimensionMetadata &level,
                    int64_t size, int64_t stride) {
  std::vector<int64_t> children;
  if (level.format() == DimensionType::DENSE) {
    if (level.dense_size() != size)
      return false;
    for (int64_t node : nodes)
      for (int64_t index = 0; index < size; ++index)
        children.push_back(node + index * stride);
    nodes = std::move(children);
    return true;
  }

  Shape segments =
      readIndices(level.array_segments_type(), level.array_segments());
  Shape indices =
      readIndices(level.array_indices_type(), level.array_indices());
  if (level.format() != DimensionType::SPARSE_CSR ||
      segments.size() != nodes.size() + 1 || segments.front() != 0 ||
      !llvm::is_sorted(segments) || segments.back() > std::ssize(indices))
    return false;
  for (auto [position, node] : llvm::enumerate(nodes)) {
    // More would repeat an index, and let the tree outgrow the dense tensor.
    if (segments[position + 1] - segments[position] > size)
      return false;
    for (int64_t i = segments[position]; i < segments[position + 1]; ++i) {
      if (indices[i] < 0 || indices[i] >= size)
        return false;
      children.push_back(node + indices[i] * stride);
    }
  }
  nodes = std::move(children);
  return true;
}

FailureOr<std::vector<int64_t>>
locateSparseValues(const Tensor &tensor,
                   function_ref<InFlightDiagnostic()> emitError) {
  const SparsityParameters &sparsity = *tensor.sparsity();
  Shape order = toList(sparsity.traversal_order());
  Shape blockedAxes = toList(sparsity.block_map());
  Shape sizes = toList(tensor.shape()), strides = getStrides(sizes);
  int64_t rank = std::ssize(sizes), levels = rank + std::ssize(blockedAxes);
  if (std::ssize(order) != levels ||
      sizeOf(sparsity.dim_metadata()) != levels ||
      !llvm::all_of(llvm::seq(levels), [&](int64_t axis) {
        return std::ssize(blockedAxes) <= rank &&
               llvm::is_contained(order, axis);
      }))
    return emitError() << "is sparse, and needs " << levels
                       << " levels, but describes "
                       << sizeOf(sparsity.dim_metadata()) << " in the order "
                       << formatList(order);

  for (int64_t axis : blockedAxes) {
    size_t level = llvm::find(order, std::ssize(sizes)) - order.begin();
    int64_t block = sparsity.dim_metadata()->Get(level)->dense_size();
    if (axis < 0 || axis >= rank || block < 1 || sizes[axis] % block != 0)
      return emitError() << "is sparse, but blocks of " << block
                         << " do not divide its axis " << axis;
    sizes.push_back(block);
    strides.push_back(strides[axis]);
    sizes[axis] /= block;
    strides[axis] *= block;
  }

  std::vector<int64_t> nodes;
  if (llvm::is_contained(sizes, 0))
    return nodes;
  nodes.push_back(0);
  for (auto [level, axis] : llvm::enumerate(order))
    if (!descend(nodes, *sparsity.dim_metadata()->Get(level), sizes[axis],
                 strides[axis]))
      return emitError() << "is sparse, but level " << level
                         << " does not describe an axis of size "
                         << sizes[axis];
  return nodes;
}

} // namespace nn::tflite
