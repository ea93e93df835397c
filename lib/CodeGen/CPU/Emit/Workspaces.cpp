#include "Workspaces.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

int64_t Workspaces::findFreeBuffer(RegionOp region) {
  int64_t free = 0;
  region.walk([&](Operation *op) {
    if (auto kernel = dyn_cast<KernelOp>(op); kernel && kernel.getBuffer())
      free = std::max<int64_t>(free, *kernel.getBuffer() + 1);
    if (auto places = op->getAttrOfType<DenseI64ArrayAttr>(kAllocationsAttr))
      for (auto [result, place] :
           llvm::zip(op->getResults(), places.asArrayRef()))
        if (hasDynamicAllocation(result))
          free = std::max(free, place + 1);
  });
  return free;
}

Workspaces::Workspaces(RegionFunction &f, int64_t buffer, int64_t bytes,
                       Location loc)
    : f(f), bytes(bytes), launches(f.makeVariable()) {
  Emitter &b = f.b;
  Index threads = 1;
  if (b.isa.isForMicrocontrollers()) {
    memory = f.addScratch(bytes);
  } else {
    threads = b.op<arith::IndexCastUIOp>(
        b.getIndexType(),
        b.load(b.getI32Type(), f.getContext(),
               offsetof(nn_context, worker_count) / sizeof(uint32_t)));
    memory = f.reserve(buffer,
                       b.op<arith::IndexCastOp>(b.getI64Type(),
                                                b.materialize(threads * bytes)),
                       loc);
  }
  b.store(f.integer(0), launches, 0);
  b.loop(0, threads, [&](const Index &thread) {
    b.store(f.integer(0), memory, thread * (bytes / sizeof(int64_t)));
  });
}

std::array<Value, 3> Workspaces::startLaunch() {
  Value number = f.b.op<arith::AddIOp>(f.b.load(f.b.getI64Type(), launches, 0),
                                       f.integer(1));
  f.b.store(number, launches, 0);
  return {memory, f.integer(bytes), number};
}
