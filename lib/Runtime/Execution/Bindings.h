#ifndef NN_RUNTIME_EXECUTION_BINDINGS_H
#define NN_RUNTIME_EXECUTION_BINDINGS_H

#include "Tensors.h"

namespace nn::runtime {

/// Catches the caller's mistakes with buffers and shapes before a region can
/// meet them.
class Bindings {
public:
  Bindings(const ModelTables &model, Tensors &tensors)
      : model(model), tensors(tensors) {}

  nn_status setInput(uint32_t index, const void *data, size_t bytes);
  nn_status setOutput(uint32_t index, void *data, size_t bytes);
  nn_status setInputShape(uint32_t index, Shape shape);

  /// Checks what can only be told of all the bindings together.
  nn_status checkComplete();

private:
  nn_status bind(uint32_t slot, void *data, size_t bytes);
  nn_status checkSize(uint32_t slot, size_t bytes) const;
  nn_status checkBound(uint32_t slot) const;
  nn_status checkNoOverlap(uint32_t slot) const;
  /// Says which argument the thread's error text is about.
  nn_status nameArgument(uint32_t slot, nn_status status) const;

  const ModelTables &model;
  Tensors &tensors;
  /// Null once a binding has changed.
  const Entry *checked = nullptr;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_BINDINGS_H
