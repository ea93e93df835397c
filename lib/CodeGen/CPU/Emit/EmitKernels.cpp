// Turns each region into a function with the region ABI, which launches its
// kernels in order, and into a shape function if it has dynamic tensors.

#include "EmitControlFlow.h"
#include "Frame.h"
#include "Launcher.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/Shape/Symbols.h"

#include "CodeGen/CPU/Kernels/Factors.h"
#include "nn/CodeGen/CPU/Ops.h"
#include <set>

namespace nn {
#define GEN_PASS_DEF_CPUEMITKERNELS
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;
using namespace nn::cpu;
using Predicate = arith::CmpIPredicate;

/// A branch may be there to keep sizes from a path that they are too large for.
constexpr int64_t kMaxReservedAhead = int64_t{1} << 28;

using Ops = SmallVector<Operation *>;

/// LLVM's time grows faster than a function's length.
static SmallVector<Ops> cutIntoParts(ArrayRef<Operation *> ops) {
  constexpr int64_t kernelsInPart = 64, checksInPart = 128;
  SmallVector<Ops> parts(1);
  int64_t kernels = 0, checks = 0;
  for (Operation *op : ops) {
    if ((kernels >= kernelsInPart || checks >= checksInPart) &&
        isa<KernelOp, RequireOp>(op) &&
        !sharesRowsWithNext(op->getPrevNode())) {
      parts.emplace_back();
      kernels = checks = 0;
    }
    parts.back().push_back(op);
    op->walk([&](KernelOp) { ++kernels; });
    checks += isa<RequireOp>(op);
  }
  return parts;
}

/// Leaves out the instruction sets that no kernel gains from.
static SmallVector<const Isa *> findUsefulIsas(ModuleOp module,
                                               ArrayRef<const Isa *> isas) {
  DenseSet<const Isa *> useful;
  for (const Isa *isa : isas) {
    DenseSet<const Isa *> used;
    module.walk(
        [&](KernelOp kernel) { used.insert(&findLeastIsa(*isa, kernel)); });
    while (isa->base && !used.contains(isa))
      isa = isa->base;
    useful.insert(isa);
  }
  return llvm::filter_to_vector(
      getAllIsas(), [&](const Isa *isa) { return useful.contains(isa); });
}

namespace {
class RegionEmitter {
public:
  RegionEmitter(RegionOp region, const Isa *isa, Libraries &libraries)
      : region(region), libraries(libraries), library(libraries.at(isa)),
        workspaceBuffer(Workspaces::findFreeBuffer(region)),
        scratchBytes(
            region->getAttrOfType<IntegerAttr>(kScratchBytesAttr).getInt()) {}

  void emit() {
    FlatSymbolRefAttr shapeFunction = emitShapeFunction();
    RegionFunction f(region, region.getName(), library, constants);
    emitInParts(f, region.getName(),
                Ops(llvm::make_pointer_range(region.front())),
                &RegionEmitter::emitPart);

    f.b.setInsertionPointAfter(f.function);
    ExportOp::create(
        f.b, region.getName(), library.isa.name, f.function.getName(),
        scratchBytes,
        f.b.getArrayAttr(llvm::to_vector(llvm::make_first_range(constants))),
        shapeFunction);
  }

private:
  /// It does what needs no kernel, so a device never sees sizes that are wrong.
  FlatSymbolRefAttr emitShapeFunction() {
    if (llvm::all_of(llvm::concat<const Type>(region.getArgumentTypes(),
                                              region.getResultTypes()),
                     [](Type type) { return dimsOf(type).isStatic(); }))
      return nullptr;
    Ops ops;
    for (Operation &op : region.getOps())
      if (isa<SizeOp, RequireOp, YieldOp>(op))
        ops.push_back(&op);
    std::string name = region.getName().str() + ".shapes";
    RegionFunction f(region, name, library, constants);
    emitInParts(f, name, ops, &RegionEmitter::emitShapes);
    return FlatSymbolRefAttr::get(f.function.getNameAttr());
  }

  void emitShapes(RegionFunction &f, ArrayRef<Operation *> ops) {
    for (Operation *op : ops) {
      f.b.setLoc(op->getLoc());
      if (auto size = dyn_cast<SizeOp>(op); size && canReadEarly(size))
        f.read(size);
      if (auto check = dyn_cast<RequireOp>(op);
          check &&
          f.scope.sizes.canEvaluate(check.getValues().join(check.getDetails())))
        f.require(check);
    }
    if (!isa<YieldOp>(ops.back()))
      return;
    for (auto [output, type] : llvm::enumerate(region.getResultTypes())) {
      Dims shape = dimsOf(type);
      for (Dim &size : shape) {
        if (!f.scope.sizes.canEvaluate({size})) {
          size = NN_DYNAMIC;
          lateOutputs.insert(output);
        }
      }
      f.storeOutputShape(output, shape);
    }
  }

  /// A view with dynamic sizes is safe only after checks that may come late.
  static bool canReadEarly(SizeOp op) {
    Value tensor = op.getInput();
    while (isa_and_present<ReshapeOp, SliceOp>(tensor.getDefiningOp())) {
      if (!getUsedSymbols(tensor.getDefiningOp()).empty())
        return false;
      tensor = tensor.getDefiningOp()->getOperand(0);
    }
    return isa<BlockArgument>(tensor) || tensor.getDefiningOp<ConstantOp>();
  }

  void emitPart(RegionFunction &f, ArrayRef<Operation *> ops) {
    launcher.emplace(f, libraries, workspaceBuffer, ops);
    scratchBytes = std::max(scratchBytes, f.scratchEnd);
    emitOps(f, ops);
    if (isa<YieldOp>(ops.back()))
      for (int64_t output : lateOutputs)
        f.storeOutputShape(output, dimsOf(region.getResultTypes()[output]));
  }

  /// Finishes `whole`. If it is long, it calls a function for each part.
  void emitInParts(RegionFunction &whole, StringRef name,
                   ArrayRef<Operation *> all,
                   void (RegionEmitter::*emitBody)(RegionFunction &,
                                                   ArrayRef<Operation *>)) {
    SmallVector<Ops> parts = cutIntoParts(all);
    if (parts.size() == 1) {
      (this->*emitBody)(whole, all);
      return whole.finish(NN_OK);
    }
    Frame frame;
    SmallVector<func::FuncOp> functions;
    for (auto [index, ops] : llvm::enumerate(parts)) {
      Symbols needed = getNeededSymbols(ops);
      if (isa<YieldOp>(ops.back()))
        for (Type type : region.getResultTypes())
          for (Dim size : dimsOf(type))
            size.forEachSymbol(
                [&](const Atom *symbol) { needed.insert(symbol); });
      RegionFunction f(region, name + ".part" + Twine(index), library,
                       constants, &needed);
      frame.restore(f, ops, needed);
      (this->*emitBody)(f, ops);
      frame.save(f, ops);
      f.finish(NN_OK);
      functions.push_back(f.function);
    }
    SmallVector<Value> operands(whole.function.getArguments());
    operands.push_back(whole.makeVariable(frame.size()));
    for (func::FuncOp function : functions)
      whole.returnIfFailed(
          func::CallOp::create(whole.b, function, operands).getResult(0));
    whole.finish(NN_OK);
  }

  void emitOps(RegionFunction &f, ArrayRef<Operation *> ops) {
    for (Operation &op : llvm::make_pointee_range(ops)) {
      f.b.setLoc(op.getLoc());
      if (auto kernel = dyn_cast<KernelOp>(op)) {
        giveMemory(f, kernel);
        launcher->launch(kernel);
      } else if (auto size = dyn_cast<SizeOp>(op)) {
        f.read(size);
      } else if (auto check = dyn_cast<RequireOp>(op)) {
        f.require(check);
      } else if (isa<ControlFlowOp>(op)) {
        if (op.getParentOp() == region)
          reserveAhead(f, &op);
        emitControlFlow(f, &op, [&](Block &inner) {
          emitOps(f, Ops(llvm::make_pointer_range(inner)));
        });
      }
    }
  }

  /// So that a later run allocates nothing, even if it takes another path. The
  /// sizes are not yet checked, and a failure here is no failure of the run.
  static void reserveAhead(RegionFunction &f, Operation *control) {
    std::set<std::pair<int64_t, std::string>> done;
    SizeEvaluator unchecked = f.scope.sizes;
    auto reserve = [&](int64_t buffer, Value tensor) {
      Dim size = countBytes(tensor);
      if (!unchecked.canEvaluate({size}) ||
          !done.emplace(buffer, size.str()).second)
        return;
      Value bytes = unchecked.evaluate(f.b, size);
      Value isModest = f.b.op<arith::CmpIOp>(Predicate::ult, bytes,
                                             f.integer(kMaxReservedAhead));
      f.call(offsetof(nn_context, reserve), f.pointer,
             {f.integer(buffer),
              f.b.op<arith::SelectOp>(isModest, bytes, f.integer(0))});
    };
    control->walk([&](Operation *op) {
      if (auto kernel = dyn_cast<KernelOp>(op); kernel && kernel.getBuffer())
        reserve(*kernel.getBuffer(), kernel);
      auto allocations = op->getAttrOfType<DenseI64ArrayAttr>(kAllocationsAttr);
      for (OpResult result : op->getResults()) {
        if (!allocations || !hasDynamicAllocation(result))
          continue;
        unsigned index = result.getResultNumber();
        for (Region &inner : op->getRegions())
          reserve(allocations[index],
                  cast<ControlFlowOp>(op).getYieldedValues(inner)[index]);
      }
    });
  }

  void giveMemory(RegionFunction &f, KernelOp kernel) {
    if (kernel.getBuffer()) {
      Value bytes = f.evaluate(countBytes(kernel));
      Value memory = f.reserve(*kernel.getBuffer(), bytes, kernel.getLoc());
      f.scope.addresses[kernel] = memory;
    } else if (kernel.getOutput() &&
               lateOutputs.contains(*kernel.getOutput())) {
      Value bytes = f.evaluate(countBytes(kernel));
      Value memory = f.checkMemory(
          f.call(offsetof(nn_context, allocate), f.pointer, bytes),
          kernel.getLoc());
      auto set = [&](size_t field, Value value) {
        LLVM::StoreOp::create(f.b, value,
                              f.getOutputField(*kernel.getOutput(), field));
      };
      set(offsetof(nn_tensor, data), memory);
      set(offsetof(nn_tensor, capacity), bytes);
    }
  }

  RegionOp region;
  Libraries &libraries;
  KernelLibrary &library;
  int64_t workspaceBuffer, scratchBytes;
  RegionConstants constants;
  /// Those whose shape only the region itself can tell.
  SetVector<int64_t> lateOutputs;
  std::optional<Launcher> launcher;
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
        region.emitOpError("needs nn-plan-scratch to run first");
        return signalPassFailure();
      }
    }
    Globals globals{module};
    Libraries libraries;
    for (const Isa *isa : getAllIsas())
      libraries.try_emplace(isa, globals, *isa);
    SmallVector<StringRef> names;
    for (const Isa *isa : findUsefulIsas(module, *isas)) {
      names.push_back(isa->name);
      for (RegionOp region : regions)
        RegionEmitter(region, isa, libraries).emit();
    }
    module->setAttr(kIsasAttr, Builder(module).getStrArrayAttr(names));
    for (Operation &op :
         llvm::make_early_inc_range(llvm::reverse(*module.getBody())))
      if (!isa<func::FuncOp, LLVM::GlobalOp, ExportOp>(op))
        op.erase();
  }
};
} // namespace
