#ifndef NN_RUNTIME_EXECUTION_STATES_H
#define NN_RUNTIME_EXECUTION_STATES_H

#include "Tensors.h"

namespace nn::runtime {

/// What an execution keeps from run to run. A run only reads it. What the run
/// computes replaces it, or is appended to it, once the run has succeeded.
class States {
public:
  struct State {
    /// One of its slots, for what they all share.
    const Slot *declared = nullptr;
    /// If not, it has its initial value, whose shape may follow the inputs'.
    bool isSet = false;
    Array<int64_t> dims;
    Buffer memory;
    Revision revision;

    bool grows() const { return declared->flags & NN_SLOT_GROWS; }
    uint64_t bytes() const { return byteSize(declared->dtype, dims); }
    /// Keeps the contents. `shape` says how much a position takes.
    nn_status reserve(uint64_t needed, Shape shape);
  };

  States(const ModelTables &model, Tensors &tensors)
      : model(model), tensors(tensors) {}
  /// Before any other use.
  nn_status allocate();

  /// Gives the entry's state slots their shapes and memory.
  nn_status beginRun();
  /// Changes all of the states or none.
  nn_status commit();
  void reset();

  Array<State> all;

private:
  nn_status start(const Slot &slot);
  nn_status makeRoom(uint32_t slot);
  void take(uint32_t slot);
  bool swapsWith(uint32_t slot) const;

  const ModelTables &model;
  Tensors &tensors;
  /// By slot, for those that give a state a value of static shape.
  Array<Buffer> nextValues;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_STATES_H
