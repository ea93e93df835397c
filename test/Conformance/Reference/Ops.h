// The portable graph's ops in plain loops, written from nn/Runtime/graph.h.

#ifndef NN_TEST_CONFORMANCE_REFERENCE_OPS_H
#define NN_TEST_CONFORMANCE_REFERENCE_OPS_H

#include "Graph.h"

namespace reference {

using onednn::Dims;
using onednn::Node;

/// It holds a product of two int32 exactly.
using Real = long double;

/// Dequantised.
struct Array {
  Dims dims;
  std::vector<Real> values;
};

/// The mistake that the driver makes on purpose, if any.
struct Bug {
  bool operator()(std::string_view asked) const { return name == asked; }

  std::string name;
};

/// The values of the node's result, whose type is `result`. Throws if there is
/// no such op.
std::vector<Real> compute(const Node &node, const std::vector<Array> &inputs,
                          const onednn::Tensor &result, const Bug &bug);

Array load(const onednn::Tensor &tensor, const void *data, const Bug &bug);
std::string store(const onednn::Tensor &tensor, const std::vector<Real> &values,
                  const Bug &bug);

/// Of the types that it has: float32, and integers of up to 32 bits.
bool hasType(const onednn::Tensor &tensor);
bool isPlainInteger(const onednn::Tensor &tensor);
/// As a plain integer of the tensor's type would hold it.
Real wrapToType(const onednn::Tensor &tensor, Real value);
int64_t countElements(const Dims &dims);

} // namespace reference

#endif // NN_TEST_CONFORMANCE_REFERENCE_OPS_H
