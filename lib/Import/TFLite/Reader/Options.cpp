#include "Options.h"

#include "Reflection.h"

using namespace mlir;

namespace nn::tflite {

/// Options that cannot change a result.
constexpr StringLiteral kInertOptions[] = {
    // The tensors say the same, and LiteRT goes by them.
    "depth_multiplier", "diagonal_recurrent_tensors", "idx_out_type",
    "in_data_type", "new_height", "new_width", "num", "num_splits",
    "out_data_type", "out_type", "output_type", "quantized_bias_type",
    "values_count",
    // They only let LiteRT pick a kernel.
    "indices_are_sorted", "pot_scale_int16", "unique_indices",
    "validate_indices",
    // A composite means its decomposition, whatever it is called.
    "composite_attributes", "composite_attributes_format", "name", "version"};

SmallVector<StringRef> listSetOptions(const Operator &op) {
  SmallVector<StringRef> names;
  for (Reflection stored : reflectOptions(op))
    for (size_t slot = 0; stored.table && slot < stored.type->num_elems; ++slot)
      if (StringRef name = stored.type->names[slot];
          stored.isSet(slot) && !llvm::is_contained(kInertOptions, name))
        names.push_back(name);
  return names;
}

} // namespace nn::tflite
