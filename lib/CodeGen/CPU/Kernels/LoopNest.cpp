#include "LoopNest.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

/// Enough to share out evenly, and few enough that each is worth finding.
constexpr int64_t kEnoughItems = 32;

Loops nn::cpu::getLoops(linalg::GenericOp generic, utils::IteratorType type) {
  Loops loops;
  for (auto [axis, size, iterator] :
       llvm::enumerate(getLoopSizes(generic), generic.getIteratorTypesArray()))
    if (size != 1 && iterator == type)
      loops.push_back({static_cast<unsigned>(axis), size});
  return loops;
}

Dim nn::cpu::countOperations(linalg::GenericOp generic) {
  int64_t count = llvm::count_if(*generic.getBody(), [](Operation &op) {
    return op.hasTrait<OpTrait::Elementwise>() &&
           !op.getResult(0).getType().isIndex();
  });
  return getLoopSizes(generic).product() * count;
}

static void emitNest(Emitter &b, ArrayRef<Loop> loops, Position &position,
                     function_ref<void()> body) {
  if (loops.empty())
    return body();
  b.loop(0, loops.front().size, [&](const Index &i) {
    position[loops.front().axis] = i;
    emitNest(b, loops.drop_front(), position, body);
  });
}

Dim nn::cpu::emitParallelLoops(Kernel &kernel, Loops loops, int64_t rank,
                               int64_t lanes, int64_t elementsPerItem,
                               VectorBody body) {
  Emitter &b = kernel.b;
  Position position(rank);
  if (kernel.takesRows && (loops.empty() || loops.back().axis != rank - 1))
    loops.push_back({static_cast<unsigned>(rank - 1), 1});
  if (loops.empty())
    return kernel.forEachItem({}, [&](const Position &) { body(position, 1); });

  Loop inner = loops.pop_back_val();
  Dims items;
  int64_t count = 1;
  while (items.size() < loops.size() &&
         (count < kEnoughItems || kernel.takesRows)) {
    Dim size = loops[items.size()].size;
    // The first dynamic size is mostly a batch, and that is mostly 1.
    count *= size.isStatic() || !items.isStatic() ? estimateSize(size) : 1;
    items.push_back(size);
  }
  size_t shared = items.size();
  bool isCut = count < kEnoughItems && !kernel.takesRows;
  items.push_back(isCut ? ceilDiv(inner.size, elementsPerItem) : 1);

  auto emitVector = [&](const Index &start, int64_t size) {
    position[inner.axis] = start + (size > 1 ? Index::lane() : 0);
    body(position, size);
  };
  auto emitRow = [&](const Index &piece) {
    Index first = piece * elementsPerItem;
    if (!inner.size.isStatic())
      return b.forEachPiece(first,
                            isCut ? b.min(first + elementsPerItem, inner.size)
                                  : inner.size,
                            lanes, emitVector);
    b.withPiece(
        piece, inner.size, isCut ? elementsPerItem : inner.size.getStatic(),
        [&](const Index &base, int64_t total) {
          b.forEachPiece(total, lanes, [&](const Index &start, int64_t size) {
            emitVector(base + start, size);
          });
        });
  };
  return kernel.forEachItem(items, [&](const Position &item) {
    for (size_t i = 0; i < shared; ++i)
      position[loops[i].axis] = item[i];
    emitNest(b, ArrayRef(loops).drop_front(shared), position,
             [&] { emitRow(item.back()); });
  });
}
