// A device back end is all that the compiler knows of one kind of device.

#ifndef NN_DEVICES_BACKEND_H
#define NN_DEVICES_BACKEND_H

#include "mlir/IR/DialectInterface.h"
#include "nn/Dialect/IR/Ops.h"

#include <map>

namespace llvm {
class Function;
} // namespace llvm

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace nn {

struct DeviceCosts;

using DeviceOptions = std::map<std::string, std::string>;

/// Among a device's options: its device file's `payload`. It selects the back
/// end, and stays out of the object.
inline constexpr llvm::StringLiteral kPayloadOption = "nn.payload";

/// What a driver gets for one step.
struct Payload {
  static constexpr uint64_t kAlignment = 8;

  std::string bytes;
  llvm::SmallVector<mlir::Attribute> constants;
  uint64_t scratchBytes = 0;
  /// The driver gets the first of a step's payloads that the CPU suits.
  uint64_t cpuFeatures = 0;
};

using Payloads = llvm::SmallVector<Payload, 1>;

/// Some ops, in the form in which a driver is asked about them.
struct Question {
  /// A constant whose data is left out is the `TypeAttr` of its tensor.
  Payload payload;
  uint32_t inputCount, outputCount;
};

/// A region's optimised code for one instruction set.
struct CpuVersion {
  llvm::Function *function;
  llvm::ArrayRef<mlir::Attribute> constants;
  uint64_t scratchBytes, cpuFeatures;
};

struct PayloadRequest {
  RegionOp region;
  DeviceOp device;
  /// Of the module that holds both.
  const mlir::SymbolTable &symbols;
  llvm::ArrayRef<CpuVersion> cpuVersions;
};

/// Guesses at the device that a driver usually finds.
struct UsualDevice {
  /// As a multiple of the CPU's.
  double time;
  double launchMicroseconds, opMicroseconds, transferMicrosecondsPerMegabyte;
};

enum class DeviceKind { Accelerator, Gpu, Simulator };

class DeviceBackend {
public:
  virtual ~DeviceBackend() = default;

  /// The driver in the runtime that it serves, or empty if it serves a
  /// program's own drivers.
  virtual llvm::StringRef getDriver() const { return {}; }
  /// The `payload` by which a device file chooses it.
  virtual llvm::StringRef getPayloadFormat() const { return {}; }

  virtual DeviceKind getKind() const { return DeviceKind::Accelerator; }

  /// A GPU's back end that has one is part of `--devices auto`.
  virtual std::optional<UsualDevice> getUsualDevice() const { return {}; }

  /// Why it takes no op of this name, or empty.
  virtual std::string checkOpName(llvm::StringRef name) const;
  /// Why it cannot take this op, as in "takes only fixed shapes", or empty.
  virtual llvm::StringRef checkOp(mlir::Operation *op) const { return {}; }
  /// With a node for each of `ops`, which it takes. Nothing if its drivers
  /// cannot be asked.
  virtual std::optional<Question>
  writeQuestion(llvm::ArrayRef<mlir::Operation *> ops) const {
    return std::nullopt;
  }
  /// Sets the costs that follow from the driver's options.
  virtual void estimateCosts(const DeviceOptions &options,
                             DeviceCosts &costs) const {}

  /// Adds passes that run on the scheduled module, and make what
  /// `writePayloads` needs.
  virtual void buildPipeline(mlir::OpPassManager &pm) const {}
  /// The same, for a back end that makes use of `--precision`.
  virtual void buildPipelineFor(llvm::StringRef precision,
                                mlir::OpPassManager &pm) const {
    buildPipeline(pm);
  }
  /// The region has passed `verifyRegion`.
  virtual mlir::FailureOr<Payloads>
  writePayloads(const PayloadRequest &request) const = 0;

  bool isBuiltIn() const { return !getDriver().empty(); }
  /// For IR that partitioning did not make: emits an error if the region holds
  /// an op that it cannot take.
  mlir::LogicalResult verifyRegion(RegionOp region) const;

protected:
  /// A `checkOp` for devices that have no dynamic sizes.
  static llvm::StringRef requireFixedShapes(mlir::Operation *op);
};

using DeviceBackends = llvm::SmallVector<std::unique_ptr<DeviceBackend>>;

/// The back ends of a context.
class BackendRegistry : public mlir::DialectInterface::Base<BackendRegistry> {
public:
  explicit BackendRegistry(mlir::Dialect *dialect) : Base(dialect) {}

  static BackendRegistry &get(mlir::MLIRContext *context);

  /// From an extension of the nn dialect, before any pass runs. Pipelines are
  /// built without a context, so a plug-in's passes must be named beside them.
  void add(std::unique_ptr<DeviceBackend> backend) {
    backends.push_back(std::move(backend));
  }

  /// That of the driver if it is built in, or else that of the format. Null if
  /// there is none.
  const DeviceBackend *lookup(llvm::StringRef driver,
                              llvm::StringRef payloadFormat) const;
  const DeviceBackend *lookup(DeviceOp device) const;
  auto getAll() const { return llvm::make_pointee_range(backends); }

private:
  DeviceBackends backends;
};

} // namespace nn

#endif // NN_DEVICES_BACKEND_H
