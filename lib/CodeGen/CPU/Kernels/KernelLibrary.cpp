#include "KernelLibrary.h"

#include "Factors.h"
#include "Recurrence.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "nn/Dialect/Shape/Renaming.h"
#include "nn/Dialect/Shape/Symbols.h"
#include "nn/Runtime/model_abi.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

func::FuncOp nn::cpu::startFunction(Emitter &b, const Twine &name,
                                    TypeRange arguments, TypeRange results) {
  b.setInsertionPointToEnd(b.globals.module.getBody());
  auto function = func::FuncOp::create(b, (name + "." + b.isa.name).str(),
                                       b.getFunctionType(arguments, results));
  function->setAttr(kIsaAttr, b.getStringAttr(b.isa.name));
  b.setInsertionPointToEnd(function.addEntryBlock());
  return function;
}

static KernelFunction withSymbols(KernelFunction kernel,
                                  const Renaming &names) {
  for (Dim *size : {&kernel.work.items, &kernel.work.operations})
    *size = renameSymbols(*size, names);
  return kernel;
}

KernelFunction KernelLibrary::get(KernelOp op) {
  // Layers that differ only in the names of their sizes share a function.
  Renaming toKey, fromKey;
  for (auto [index, symbol] : llvm::enumerate(getUsedSymbols(op))) {
    toKey[symbol] = symbol->owner->getSymbol(symbol->kind, index);
    fromKey[toKey[symbol]] = symbol;
  }
  OwningOpRef<Operation *> key = op->clone();
  key.get()->setOperands({});
  renameSymbols(*key, toKey);
  auto [entry, isNew] = functions[op->hasAttr(kRowsAttr)     ? Rows
                                  : findRecurrentWeights(op) ? Recurrent
                                                             : Plain]
                            .try_emplace(*key);
  if (isNew) {
    entry->second = withSymbols(emit(op), toKey);
    keys.push_back(std::move(key));
  }
  return withSymbols(entry->second, fromKey);
}

func::FuncOp KernelLibrary::getLauncher() {
  if (launcher)
    return launcher;
  Emitter b(globals.module.getLoc(), isa, globals);
  Type pointer = b.getPointerType(), integer = b.getI64Type();
  Type taskType = b.getFunctionType({pointer, integer, integer, integer}, {});
  launcher = startFunction(b, "launch",
                           {pointer, taskType, pointer, integer, b.getI1Type(),
                            pointer, pointer, integer},
                           {});
  ValueRange all = launcher.getArguments();
  Value context = all[0], task = all[1], arguments = all[2], items = all[3],
        zero = b.zero(integer);
  auto isSet = [&](Value value) {
    return b.op<arith::CmpIOp>(arith::CmpIPredicate::ne, value, zero);
  };
  b.when(isSet(items), [&] {
    b.when(
        all[4],
        [&] {
          b.callContext(context, offsetof(nn_context, parallel_for), Type(),
                        {task, arguments, items});
        },
        [&] {
          func::CallIndirectOp::create(
              b, task, ValueRange{arguments, zero, items, zero});
        });
    size_t hook = offsetof(nn_context, kernel_done);
    b.when(
        b.op<LLVM::ICmpOp>(
            LLVM::ICmpPredicate::ne,
            b.op<LLVM::LoadOp>(pointer, b.getField<nn_context>(context, hook)),
            b.op<LLVM::ZeroOp>(pointer)),
        [&] { b.callContext(context, hook, Type(), all.take_back(3)); });
  });
  func::ReturnOp::create(b);
  return launcher;
}

func::FuncOp KernelLibrary::getAlternator() {
  if (alternator)
    return alternator;
  Emitter b(globals.module.getLoc(), isa, globals);
  Type pointer = b.getPointerType(), integer = b.getI64Type();
  alternator =
      startFunction(b, "alternate", {pointer, integer, integer, integer}, {});
  ValueRange all = alternator.getArguments();
  auto load = [&](Type type, const Index &slot) {
    return b.op<LLVM::LoadOp>(type, b.address(all[0], integer, slot));
  };
  Value turn = load(integer, 0),
        count = b.op<arith::IndexCastOp>(b.getIndexType(), load(integer, 1));
  auto turns = scf::ForOp::create(b, all[1], all[2], turn);
  func::ReturnOp::create(b);
  b.setInsertionPointToStart(turns.getBody());
  Value first = turns.getInductionVar(),
        end = b.op<arith::MinSIOp>(b.op<arith::AddIOp>(first, turn), all[2]);
  b.loop(0, count, [&](const Index &kernel) {
    Value task =
        UnrealizedConversionCastOp::create(b, alternator.getFunctionType(),
                                           load(pointer, kernel * 2 + 2))
            .getResult(0);
    func::CallIndirectOp::create(
        b, task, ValueRange{load(pointer, kernel * 2 + 3), first, end, all[3]});
  });
  return alternator;
}

static Work emitBody(Kernel &kernel) {
  if (!kernel.root)
    return emitElementwise(kernel);
  return TypeSwitch<Operation *, Work>(kernel.root)
      .Case([&](ConvOp root) {
        if (kernel.b.isa.chooseMultiplier(getFactors(root)).form ==
            Multiplier::Form::Matrices)
          return emitMatrixConv(kernel, root);
        return prefersWinograd(root, kernel.b.isa) ? emitWinograd(kernel, root)
                                                   : emitConv(kernel, root);
      })
      .Case([&](DepthwiseOp root) {
        return stacksRows(root, kernel.b.isa) ? emitDepthwiseBytes(kernel, root)
                                              : emitDepthwise(kernel, root);
      })
      .Case(
          [&](WinogradInputOp root) { return emitWinogradInput(kernel, root); })
      .Case([&](WinogradOutputOp root) {
        return emitWinogradOutput(kernel, root);
      })
      .Case([&](BlockProductOp root) { return emitBlockProduct(kernel, root); })
      .Case([&](FlashAttentionOp root) { return emitAttention(kernel, root); })
      .Case([&](ConcatOp root) { return emitConcat(kernel, root); })
      .Case([&](ProcedureOp root) { return emitProcedure(kernel, root); })
      .Case(
          [&](linalg::GenericOp root) { return emitReduction(kernel, root); });
}

KernelFunction KernelLibrary::emit(KernelOp op) {
  Emitter b(op.getLoc(), isa, globals);
  Type pointer = b.getPointerType(), integer = b.getI64Type();
  func::FuncOp function =
      startFunction(b, "kernel" + Twine(keys.size()),
                    {pointer, integer, integer, integer}, {});
  int64_t next = 0;
  auto loadArgument = [&](Type type) {
    return b.op<LLVM::LoadOp>(
        type, b.address(function.getArgument(0), integer, next++));
  };
  Pointers pointers;
  for (BlockArgument input : op.getBody().getArguments())
    pointers[input] = loadArgument(pointer);
  Value output = loadArgument(pointer);
  for (const Atom *symbol : getUsedSymbols(op))
    b.sizes.bind(symbol, loadArgument(integer));
  Value isBackwards;
  if (findRecurrentWeights(op))
    isBackwards = b.op<arith::TruncIOp>(b.getI1Type(), loadArgument(integer));
  auto range = llvm::map_to_vector(
      function.getArguments().slice(1, 2), [&](Value bound) {
        return b.op<arith::IndexCastOp>(b.getIndexType(), bound);
      });
  b.computeSizesBefore(range.back().getDefiningOp());

  Kernel kernel(b, op, std::move(pointers), output, range[0], range[1]);
  kernel.isBackwards = isBackwards;
  kernel.openWorkspace = [&] {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(range.front().getDefiningOp());
    Value all = loadArgument(pointer);
    Value offset =
        b.op<arith::MulIOp>(function.getArgument(3), loadArgument(integer));
    Value own = b.op<LLVM::GEPOp>(pointer, b.getI8Type(), all, offset),
          launch = loadArgument(integer);
    Value isFresh = b.op<arith::CmpIOp>(arith::CmpIPredicate::ne, launch,
                                        b.load(integer, own, 0));
    b.store(launch, own, 0);
    return std::pair(own, isFresh);
  };
  Work work = emitBody(kernel);
  work.workspaceBytes = kernel.workspaceBytes;
  func::ReturnOp::create(b);
  return {function, work};
}
