#ifndef NN_RUNTIME_EXECUTION_TENSORS_H
#define NN_RUNTIME_EXECUTION_TENSORS_H

#include "Runtime/Model/ModelTables.h"
#include "Runtime/Model/Shape.h"
#include "Runtime/Support/GrowingBuffer.h"

namespace nn::runtime {

/// Tells how much of an earlier copy of a state still holds. Appending makes no
/// new revision.
struct Revision {
  uint64_t number = 0;    ///< Zero for a tensor that is no state.
  uint64_t keptBytes = 0; ///< Of the revision before.

  void advance(uint64_t kept) { *this = {number + 1, kept}; }
  /// Of the `bytes` that were copied at the revision `earlier`.
  uint64_t countKept(uint64_t earlier, uint64_t bytes) const {
    return earlier == 0 || earlier + 1 < number ? 0
           : earlier == number                  ? bytes
                                                : std::min(bytes, keptBytes);
  }
};

/// The host memory and the current shape of each of an execution's slots. It
/// keeps every step's argument arrays up to date, so a launch builds nothing.
class Tensors {
public:
  explicit Tensors(const ModelTables &model)
      : entry(&model.entry()), model(model) {}
  /// Before any other use.
  nn_status allocate();

  /// The one that bindings and runs are about.
  const Entry *entry;
  /// An output that outgrows its buffer then stays where it was computed.
  bool holdsOutputs = false;
  /// The one of its plans that is running.
  const Plan *plan = nullptr;

  nn_tensor *inputsOf(uint32_t step) { return arguments[step].data(); }
  nn_tensor *outputsOf(uint32_t step) {
    return inputsOf(step) + model.steps[step].input_count;
  }

  void *data(uint32_t slot) const { return places[slot].data; }
  Shape shape(uint32_t slot) const { return places[slot].dims; }
  /// NN_DYNAMIC while its shape is unknown.
  int64_t bytes(uint32_t slot) const {
    const Slot &declared = model.slots[slot];
    return declared.bytes != NN_DYNAMIC ? declared.bytes
                                        : byteSize(declared.dtype, shape(slot));
  }

  /// Of its inputs and outputs, whose shapes must be known.
  uint64_t bytesOfStep(uint32_t step) const;

  Revision &revision(uint32_t slot) { return places[slot].revision; }
  void setShape(uint32_t slot, Shape shape);
  /// Binds the caller's buffer to one of the model's inputs or outputs.
  void bind(uint32_t slot, void *data, uint64_t bytes);
  std::span<std::byte> boundBuffer(uint32_t slot) const {
    return places[slot].bound;
  }

  /// Forgets the run-time sizes that the plan's steps last gave.
  void beginPlan(const Plan &chosen);
  /// Gives memory to the outputs that a shape function has just sized.
  nn_status placeSizedOutputs(uint32_t step);
  /// Takes the outputs whose size only the region could tell.
  nn_status adoptOutputs(uint32_t step);
  /// For branches and loops: gives a slot the shape and the bytes of another.
  nn_status assign(uint32_t slot, uint32_t source);
  /// Begins a loop's stack of items, whose shape is that of `empty`'s.
  nn_status clearStack(uint32_t slot, uint32_t empty);
  /// Puts `item` on a stack that has `count` of them.
  nn_status push(uint32_t slot, uint32_t item, int64_t count);
  /// Moves outputs that were computed elsewhere into the caller's buffers.
  nn_status deliverOutputs();

  void place(uint32_t slot, void *data, uint64_t capacity);

private:
  struct Place {
    void *data = nullptr;
    Array<int64_t> dims;
    Array<nn_tensor *> uses;
    std::span<std::byte> bound;
    GrowingBuffer dynamicMemory;
    Revision revision;
  };

  nn_status placeSized(uint32_t slot);
  nn_status lacksMemory(uint32_t slot) const;
  nn_status badShape(uint32_t slot) const;

  const ModelTables &model;
  Buffer arena;
  Array<Place> places;               ///< By slot.
  Array<Array<nn_tensor>> arguments; ///< By step: inputs, outputs.
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_TENSORS_H
