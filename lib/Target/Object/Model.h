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
    uint32_t flags = 0;
    uint32_t entry = 0;
    llvm::SmallVector<llvm::StringRef> dimNames = {};
    /// Triples of an axis, an input's slot and its axis.
    Shape tiedAxes = {};
  };
  struct Block {
    uint32_t firstStep = 0, stepCount = 0;
    llvm::SmallVector<uint32_t> arguments = {}, yields = {};
  };
  struct Step {
    nn_step_kind kind = NN_STEP_REGION;
    uint32_t flags = 0;
    /// A branch or loop has blocks in its place.
    RegionOp region;
    llvm::SmallVector<Block, 0> blocks;
    int32_t device = NN_CPU_DEVICE;
    llvm::SmallVector<uint32_t> inputs, outputs;
    llvm::SmallVector<llvm::StringRef> ops;
    /// For each of `isas`, or none if the step has no CPU version.
    llvm::SmallVector<cpu::ExportOp> code;
    /// The emitter adds them, once it has the CPU's code.
    Payloads payloads;
  };

  struct Entry {
    ScheduleOp schedule;
    llvm::StringRef name;
    uint32_t firstInput = 0, inputCount = 0, firstOutput = 0, outputCount = 0,
             firstStep = 0, stepCount = 0;
    llvm::SmallVector<Block, 1> plans = {};
  };

  /// Emits an error if the module is not ready, or `name` cannot be a prefix.
  static mlir::FailureOr<Model> read(mlir::ModuleOp module,
                                     llvm::StringRef name);

  /// The oldest that will do, so that older runtimes take what they can run.
  uint32_t getAbiVersion(bool hasWeightsFile) const;
  std::string getSymbol() const { return name + "_model"; }

  std::string name;
  llvm::SmallVector<Entry> entries;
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
