#include "Launcher.h"

#include "CodeGen/CPU/Kernels/Factors.h"
#include "CodeGen/CPU/Kernels/Recurrence.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;
using Predicate = arith::CmpIPredicate;

/// Below this, handing work to other cores takes longer than doing it.
constexpr double kMinParallelCycles = 8000;
/// Of each tensor of kernels that take turns. Several stay in L1.
constexpr int64_t kElementsInTurn = 2048;

Launcher::Launcher(RegionFunction &f, Libraries &libraries,
                   int64_t workspaceBuffer, ArrayRef<Operation *> ops)
    : f(f), b(f.b), libraries(libraries) {
  size_t most = 0, count = 0;
  int64_t workspaceBytes = 0;
  for (Operation *op : ops) {
    op->walk([&](KernelOp kernel) {
      // Its result, its direction, and its workspace or its place among others.
      constexpr size_t extra = 6;
      if (Value weights = findRecurrentWeights(kernel);
          weights && !reads.contains(weights))
        b.store(f.integer(0), reads[weights] = f.makeVariable(), 0);
      count = (sharesRowsWithNext(kernel->getPrevNode()) ? count : 0) +
              kernel.getInputs().size() + getUsedSymbols(kernel).size() + extra;
      most = std::max(most, count);
      if (dimsOf(kernel).product() != 0)
        workspaceBytes =
            std::max(workspaceBytes, getFunction(kernel).work.workspaceBytes);
    });
  }
  if (workspaceBytes > 0)
    workspaces.emplace(f, workspaceBuffer, workspaceBytes,
                       ops.front()->getLoc());
  arguments = f.makeVariable(most);
}

KernelFunction Launcher::getFunction(KernelOp kernel) {
  return libraries.at(&findLeastIsa(b.isa, kernel)).get(kernel);
}

Value Launcher::getTask(func::FuncOp function) {
  return b.op<func::ConstantOp>(function.getFunctionType(), function.getName());
}

void Launcher::pass(Value value) {
  LLVM::StoreOp::create(b, value,
                        b.address(arguments, b.getI64Type(), passed++));
}

Value Launcher::passArguments(KernelOp kernel) {
  Value first = b.address(arguments, b.getI64Type(), passed);
  for (Value tensor :
       llvm::concat<Value>(kernel.getInputs(), kernel->getResults()))
    pass(f.getAddress(tensor));
  for (const Atom *symbol : getUsedSymbols(kernel))
    pass(f.evaluate(symbol->asDim()));
  if (Value count = reads.lookup(findRecurrentWeights(kernel))) {
    Value before = b.load(b.getI64Type(), count, 0);
    Value isFew = b.op<arith::CmpIOp>(
        Predicate::sle, f.evaluate(dimsOf(kernel).dropBack().product()),
        f.integer(kMaxRecurrentRows));
    pass(b.op<arith::SelectOp>(isFew, before, f.integer(0)));
    b.store(b.op<arith::AddIOp>(before, f.integer(1)), count, 0);
  }
  return first;
}

/// The largest dynamic tensor's size stands for how the work grows.
Value Launcher::isWorthSharing(KernelOp kernel, const Work &work) {
  Dim size = 1;
  for (Value tensor :
       llvm::concat<Value>(kernel.getInputs(), kernel->getResults()))
    if (Dim own = dimsOf(tensor).product();
        !own.isStatic() && estimateSize(own) >= estimateSize(size))
      size = own;
  double least = kMinParallelCycles / work.cycles * estimateSize(size);
  if (size.isStatic() || work.leastCycles >= kMinParallelCycles)
    return b.op<arith::ConstantIntOp>(
        std::max(work.cycles, work.leastCycles) >= kMinParallelCycles, 1);
  return b.op<arith::CmpIOp>(
      Predicate::sge, f.evaluate(size),
      f.integer(std::min<double>(std::ceil(least), kMaxElements)));
}

void Launcher::start(KernelOp kernel, func::FuncOp task, Value own,
                     const Work &work) {
  Dim elements = dimsOf(kernel).product();
  Value items = f.evaluate(work.items), shares = b.zero(b.getI1Type());
  // Of kernels that take turns, another may have work where this has none.
  if (!elements.isStatic() && !kernel->hasAttr(kRowsAttr))
    items = b.op<arith::SelectOp>(
        b.op<arith::CmpIOp>(Predicate::eq, f.evaluate(elements), f.integer(0)),
        f.integer(0), items);
  if (work.items != 1)
    shares = isWorthSharing(kernel, work);
  std::string name;
  llvm::raw_string_ostream(name) << work.name << " to " << elementTypeOf(kernel)
                                 << " " << formatList(dimsOf(kernel));
  auto node = kernel.getLoc()->findInstanceOf<NameLoc>();
  func::CallOp::create(
      b, libraries.at(&b.isa).getLauncher(),
      ValueRange{f.getContext(), getTask(task), own, items, shares,
                 b.getData(name + '\0'),
                 b.getData((node ? node.getName().str() : "") + '\0'),
                 f.evaluate(work.operations)});
}

void Launcher::launch(KernelOp kernel) {
  passed = 0;
  if (!kernel->hasAttr(kRowsAttr)) {
    if (dimsOf(kernel).product() == 0)
      return;
    auto [task, work] = getFunction(kernel);
    if (work.items == 0)
      return;
    Value own = passArguments(kernel);
    if (work.workspaceBytes > 0)
      llvm::for_each(workspaces->startLaunch(),
                     [&](Value value) { pass(value); });
    return start(kernel, task, own, work);
  }
  if (sharesRowsWithNext(kernel))
    return;

  SmallVector<KernelOp> chain{kernel};
  while (sharesRowsWithNext(chain.front()->getPrevNode()))
    chain.insert(chain.begin(), cast<KernelOp>(chain.front()->getPrevNode()));
  Work total{dimsOf(kernel).dropBack().product(), 0, "rows"};
  Dim length = 1;
  SmallVector<Value> list;
  for (KernelOp member : chain) {
    auto [task, work] = getFunction(member);
    total.cycles += work.cycles;
    total.operations += work.operations;
    for (auto generic : member.getOps<linalg::GenericOp>())
      length = maxOf(length, getLoopSizes(generic).back());
    list.push_back(
        UnrealizedConversionCastOp::create(b, f.pointer, getTask(task))
            .getResult(0));
    list.push_back(passArguments(member));
  }
  Value own = b.address(arguments, b.getI64Type(), passed);
  pass(f.evaluate(ceilDiv(kElementsInTurn, length)));
  pass(f.integer(std::ssize(chain)));
  llvm::for_each(list, [&](Value value) { pass(value); });
  start(kernel, libraries.at(&b.isa).getAlternator(), own, total);
}
