// Turns each region into a function with the region ABI, which launches its
// kernels in order. A kernel is an `nn_task` whose arguments are the addresses
// of its inputs and then of its result.

#include "Kernel.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Runtime/model_abi.h"
#include "llvm/ADT/TypeSwitch.h"

namespace nn {
#define GEN_PASS_DEF_CPUEMITKERNELS
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

/// Below this, handing work to other cores takes longer than doing it.
constexpr double kMinParallelCycles = 8000;

static func::FuncOp startFunction(Emitter &b, ModuleOp module,
                                  const Twine &name, TypeRange arguments,
                                  TypeRange results) {
  b.setInsertionPointToEnd(module.getBody());
  auto function = func::FuncOp::create(b, (name + "." + b.isa.name).str(),
                                       b.getFunctionType(arguments, results));
  function->setAttr(kIsaAttr, b.getStringAttr(b.isa.name));
  b.setInsertionPointToEnd(function.addEntryBlock());
  return function;
}

namespace {
struct KernelFunction {
  func::FuncOp function;
  Work work;
};

/// Kernels are the same if their bodies are.
struct KernelBodyInfo : DenseMapInfo<Operation *> {
  static unsigned getHashValue(Operation *kernel) {
    llvm::hash_code hash = 0;
    for (Operation &op : kernel->getRegion(0).getOps())
      hash = hash_combine(hash, OperationEquivalence::computeHash(
                                    &op, OperationEquivalence::ignoreHashValue,
                                    OperationEquivalence::ignoreHashValue,
                                    OperationEquivalence::IgnoreLocations));
    return hash;
  }
  static bool isEqual(Operation *a, Operation *b) {
    auto isKey = [](Operation *op) {
      return op != getEmptyKey() && op != getTombstoneKey();
    };
    return a == b || (isKey(a) && isKey(b) &&
                      OperationEquivalence::isRegionEquivalentTo(
                          &a->getRegion(0), &b->getRegion(0),
                          OperationEquivalence::IgnoreLocations));
  }
};

/// The kernels of one instruction set, each emitted when it is first needed.
class KernelLibrary {
public:
  KernelLibrary(ModuleOp module, const Isa &isa) : module(module), isa(isa) {}

  KernelFunction get(KernelOp op) {
    auto [entry, isNew] = functions.try_emplace(op);
    if (isNew)
      entry->second = emit(op);
    return entry->second;
  }

  ModuleOp module;
  const Isa &isa;

private:
  KernelFunction emit(KernelOp op) {
    Emitter b(op.getLoc(), isa);
    Type pointer = b.getPointerType(), integer = b.getI64Type();
    func::FuncOp function =
        startFunction(b, module, "kernel" + Twine(functions.size() - 1),
                      {pointer, integer, integer, integer}, {});
    Value arguments = function.getArgument(0);
    auto loadPointer = [&](int64_t index) {
      return b.op<LLVM::LoadOp>(pointer, b.address(arguments, integer, index));
    };
    Pointers pointers;
    for (BlockArgument input : op.getBody().getArguments())
      pointers[input] = loadPointer(input.getArgNumber());
    Value output = loadPointer(op.getInputs().size());
    auto range = llvm::map_to_vector(
        function.getArguments().slice(1, 2), [&](Value bound) {
          return b.op<arith::IndexCastOp>(b.getIndexType(), bound);
        });

    Kernel kernel(b, op, std::move(pointers), output, range[0], range[1]);
    Work work =
        !kernel.root
            ? emitElementwise(kernel)
            : TypeSwitch<Operation *, Work>(kernel.root)
                  .Case([&](ConvOp root) { return emitConv(kernel, root); })
                  .Case([&](DepthwiseOp root) {
                    return emitDepthwise(kernel, root);
                  })
                  .Case([&](ConcatOp root) { return emitConcat(kernel, root); })
                  .Case([&](ProcedureOp root) {
                    return emitProcedure(kernel, root);
                  })
                  .Case([&](linalg::GenericOp root) {
                    return emitReduction(kernel, root);
                  });
    func::ReturnOp::create(b);
    return {function, work};
  }

  DenseMap<Operation *, KernelFunction, KernelBodyInfo> functions;
};

class RegionEmitter {
public:
  RegionEmitter(RegionOp region, KernelLibrary &library)
      : region(region), library(library), b(region.getLoc(), library.isa),
        pointer(b.getPointerType()) {}

  void emit() {
    function = startFunction(b, library.module, region.getName(),
                             {pointer, pointer, pointer}, b.getI32Type());
    size_t mostInputs = 0;
    for (KernelOp kernel : region.getOps<KernelOp>())
      mostInputs = std::max(mostInputs, kernel.getInputs().size());
    Value arguments =
        b.op<LLVM::AllocaOp>(pointer, pointer, integer(mostInputs + 1));
    for (KernelOp kernel : region.getOps<KernelOp>())
      if (kernel.getType().getNumElements() > 0)
        launch(kernel, arguments);
    func::ReturnOp::create(b, b.op<arith::ConstantIntOp>(NN_OK, 32));

    b.setInsertionPointAfter(function);
    ExportOp::create(
        b, region.getName(), b.isa.name, function.getName(),
        region->getAttrOfType<IntegerAttr>(kScratchBytesAttr).getInt(),
        b.getArrayAttr(constants));
  }

private:
  Value integer(int64_t value) { return b.op<arith::ConstantIntOp>(value, 64); }
  Value offsetBy(Value base, const Index &bytes) {
    return b.address(base, b.getI8Type(), bytes);
  }
  Value loadPointer(Value base, const Index &bytes) {
    return b.op<LLVM::LoadOp>(pointer, offsetBy(base, bytes));
  }
  Value getContext() { return function.getArgument(0); }

  Value getTensorData(Value tensors, int64_t index) {
    // A later runtime's nn_tensor may be larger than today's.
    Index stride = b.op<arith::IndexCastUIOp>(
        b.getIndexType(), b.load(b.getI32Type(), tensors, 0));
    return loadPointer(tensors, stride * index + offsetof(nn_tensor, data));
  }

  Value getAddress(Value tensor) {
    auto [owner, offset] = locateInOwner(tensor);
    return offsetBy(getOwnerAddress(owner), offset);
  }

  Value getOwnerAddress(Value owner) {
    if (auto input = dyn_cast<BlockArgument>(owner))
      return getTensorData(function.getArgument(1), input.getArgNumber());
    if (auto constant = owner.getDefiningOp<ConstantOp>()) {
      auto [entry, isNew] =
          constantIndices.try_emplace(owner, constants.size());
      if (isNew)
        constants.push_back(constant.getValue());
      return loadPointer(
          loadPointer(getContext(), offsetof(nn_context, constants)),
          entry->second * sizeof(void *));
    }
    auto kernel = owner.getDefiningOp<KernelOp>();
    Value base =
        kernel.getOutput()
            ? getTensorData(function.getArgument(2), *kernel.getOutput())
            : loadPointer(getContext(), offsetof(nn_context, scratch));
    return offsetBy(base, *kernel.getOffset());
  }

  void launch(KernelOp kernel, Value arguments) {
    auto [task, work] = library.get(kernel);
    if (work.items == 0)
      return;
    for (auto [index, tensor] : llvm::enumerate(
             llvm::concat<Value>(kernel.getInputs(), kernel->getResults()))) {
      Value address = getAddress(tensor);
      LLVM::StoreOp::create(b, address,
                            offsetBy(arguments, index * sizeof(void *)));
    }
    Value zero = integer(0), items = integer(work.items);
    if (work.items == 1 || work.cycles < kMinParallelCycles) {
      func::CallOp::create(b, task, ValueRange{arguments, zero, items, zero});
      return;
    }
    Type signature = b.getFunctionType(
        {pointer, task.getFunctionType(), pointer, items.getType()}, {});
    Value parallelFor =
        UnrealizedConversionCastOp::create(
            b, signature,
            loadPointer(getContext(), offsetof(nn_context, parallel_for)))
            .getResult(0);
    Value taskAddress =
        b.op<func::ConstantOp>(task.getFunctionType(), task.getName());
    func::CallIndirectOp::create(
        b, parallelFor,
        ValueRange{getContext(), taskAddress, arguments, items});
  }

  RegionOp region;
  KernelLibrary &library;
  Emitter b;
  Type pointer;
  func::FuncOp function;
  SmallVector<Attribute> constants;
  DenseMap<Value, int64_t> constantIndices;
};

struct CPUEmitKernels : nn::impl::CPUEmitKernelsBase<CPUEmitKernels> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto isas = getIsas(module);
    if (failed(isas))
      return signalPassFailure();
    auto regions = llvm::to_vector(module.getOps<RegionOp>());
    for (RegionOp region : regions) {
      if (!region->hasAttrOfType<IntegerAttr>(kScratchBytesAttr)) {
        region.emitOpError("needs nn-cpu-plan-scratch to run first");
        return signalPassFailure();
      }
    }
    for (const Isa *isa : *isas) {
      KernelLibrary library(module, *isa);
      for (RegionOp region : regions)
        RegionEmitter(region, library).emit();
    }
    for (Operation &op :
         llvm::make_early_inc_range(llvm::reverse(*module.getBody())))
      if (!isa<func::FuncOp, ExportOp>(op))
        op.erase();
  }
};
} // namespace
