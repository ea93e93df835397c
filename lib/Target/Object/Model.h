// A compiled model as plain data, between the IR and the tables of model_abi.h.
#ifndef NN_TARGET_OBJECT_MODEL_H
#define NN_TARGET_OBJECT_MODEL_H

#include "nn/CodeGen/CPU/Isa.h"
#include "nn/CodeGen/CPU/Ops.h"
#include "nn/Devices/Backend.h"
#include "nn/Dialect/IR/Schedule.h"
#include "nn/Runtime/model_abi.h"

namespace nn {

struct Model {
  struct Slot {
    mlir::Value value;
    nn_slot_kind kind;
    uint32_t index = 0;
    llvm::StringRef name = "";
    llvm::StringRef signatureName = "";
    /// Of a state that does not start as zeros.
    mlir::ElementsAttr initialValue = nullptr;
    int64_t arenaOffset = 0;
    bool isResident = false;
  };
  struct Step {
    RegionOp region;
    int32_t device = NN_CPU_DEVICE;
    llvm::SmallVector<uint32_t> inputs, outputs;
    llvm::SmallVector<llvm::StringRef> ops;
    /// For each of `isas`, or none if the step has no CPU version.
    llvm::SmallVector<cpu::ExportOp> code;
    /// The emitter adds them, once it has the CPU's code.
    Payloads payloads;
  };

  /// Emits an error if the module is not ready, or `name` cannot be a prefix.
  static mlir::FailureOr<Model> read(mlir::ModuleOp module,
                                     llvm::StringRef name);

  llvm::ArrayRef<Slot> getInputs() {
    return llvm::ArrayRef(slots).take_front(schedule.getNumArguments() -
                                            stateCount);
  }
  llvm::ArrayRef<Slot> getOutputs() {
    return llvm::ArrayRef(slots).slice(getInputs().size(),
                                       schedule.getNumResults() - stateCount);
  }
  std::string getSymbol() const { return name + "_model"; }

  std::string name;
  ScheduleOp schedule;
  /// The nested module with the CPU code.
  mlir::ModuleOp code;
  llvm::Triple triple;
  llvm::SmallVector<const cpu::Isa *> isas;
  llvm::SmallVector<DeviceOp> devices;
  unsigned stateCount = 0;
  llvm::SmallVector<Slot> slots;
  std::vector<Step> steps;
};

} // namespace nn

#endif // NN_TARGET_OBJECT_MODEL_H
