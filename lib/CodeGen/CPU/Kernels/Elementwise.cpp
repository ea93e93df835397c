#include "LoopNest.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

constexpr int64_t kElementsPerItem = 512;

/// How far the operand's address moves with each step along `axis`.
static Dim getStride(linalg::GenericOp generic, OpOperand &operand,
                     unsigned axis) {
  std::optional<unsigned> own =
      generic.getMatchingIndexingMap(&operand).getResultPosition(
          getAffineDimExpr(axis, generic.getContext()));
  return own ? dimsOf(operand.get()).getStrides()[*own] : 0;
}

/// Joins neighbouring loops that every operand crosses without a jump. The
/// inner axis then runs past its own size, which gives the same addresses.
static Loops joinLoops(linalg::GenericOp generic, ArrayRef<Loop> loops) {
  auto isObserved = [&](unsigned axis) {
    return llvm::any_of(generic.getBody()->getOps<linalg::IndexOp>(),
                        [&](auto index) { return index.getDim() == axis; });
  };
  Loops joined;
  for (Loop inner : loops) {
    bool joins =
        !joined.empty() && !isObserved(joined.back().axis) &&
        !isObserved(inner.axis) &&
        llvm::all_of(generic->getOpOperands(), [&](OpOperand &operand) {
          return getStride(generic, operand, joined.back().axis) ==
                 getStride(generic, operand, inner.axis) * inner.size;
        });
    if (joins)
      inner.size *= joined.pop_back_val().size;
    joined.push_back(inner);
  }
  return joined;
}

namespace {
/// An input that lies in order along another loop than the innermost.
struct Transposed {
  OpOperand *input;
  size_t across;
};
} // namespace

static std::optional<Transposed> findTransposed(Kernel &kernel,
                                                ArrayRef<Loop> loops) {
  // Nearer elements come from one load. A longer body hides the loads, and is
  // too much to repeat for each row.
  constexpr int64_t maxNear = 4, maxOps = 16;
  linalg::GenericOp generic = kernel.epilogue;
  if (kernel.takesRows || kernel.b.isa.isForMicrocontrollers() ||
      loops.size() < 2 ||
      estimateSize(loops.back().size) < kernel.b.isa.lanes ||
      generic.getBody()->getOperations().size() > maxOps)
    return std::nullopt;
  for (OpOperand *input : generic.getDpsInputOperands())
    if (kernel.pointers.contains(input->get()) &&
        !elementTypeOf(input->get()).isInteger(1) &&
        estimateSize(getStride(generic, *input, loops.back().axis)) > maxNear)
      for (auto [i, loop] : llvm::enumerate(loops.drop_back()))
        if (getStride(generic, *input, loop.axis) == 1)
          return Transposed{input, i};
  return std::nullopt;
}

/// Loads squares along the input's rows, and transposes them in registers.
static Dim emitInSquares(Kernel &kernel, Loops loops, Transposed transposed) {
  Emitter &b = kernel.b;
  linalg::GenericOp generic = kernel.epilogue;
  auto [axis, size] = loops[transposed.across];
  int64_t side = b.isa.lanes,
          rows = size.isStatic() ? std::min(size.getStatic(), side) : side;
  loops[transposed.across].size = ceilDiv(size, rows);
  Value source = transposed.input->get();

  auto emitSquare = [&](Position at, int64_t lanes) {
    Index offset = linearize(Vectorizer(b, kernel.pointers, generic, at, lanes)
                                 .locate(*transposed.input),
                             dimsOf(source));
    auto columns = llvm::map_to_vector(llvm::seq(side), [&](int64_t lane) {
      return b.resize(b.load(VectorType::get(rows, elementTypeOf(source)),
                             kernel.pointers.at(source),
                             offset.at(std::min(lane, lanes - 1))),
                      side);
    });
    Emitter::Values square = b.transpose(columns);
    for (Value row : ArrayRef(square).take_front(rows)) {
      kernel.finish(at, lanes, *transposed.input, row);
      at[axis] = at[axis] + 1;
    }
  };
  auto emitRows = [&](Position at, int64_t lanes) {
    Index first = at[axis] = at[axis] * rows;
    auto emitWhole = [&] { emitSquare(at, lanes); };
    if (floorMod(size, rows) == 0)
      return emitWhole();
    b.when(b.isLess(first + (rows - 1), size), emitWhole, [&] {
      b.loop(first, size, [&](const Index &row) {
        at[axis] = row;
        kernel.finish(at, lanes);
      });
    });
  };
  return emitParallelLoops(kernel, loops, generic.getNumLoops(), side,
                           kElementsPerItem, emitRows);
}

static Dim emitInRows(Kernel &kernel, Loops loops) {
  // A last axis that would leave most lanes empty is unrolled instead.
  constexpr int64_t maxUnrolled = 4;
  int64_t last = loops.size() < 2 ? 0 : loops.back().size.getStatic();
  bool interleaves = !kernel.takesRows && last > 1 && last <= maxUnrolled &&
                     estimateSize(loops.end()[-2].size) > maxUnrolled;
  unsigned unrolled = interleaves ? loops.pop_back_val().axis : 0;
  return emitParallelLoops(
      kernel, loops, kernel.epilogue.getNumLoops(),
      (interleaves ? 1 : 2) * kernel.b.isa.lanes, kElementsPerItem,
      [&](const Position &position, int64_t lanes) {
        if (interleaves)
          kernel.finishInterleaved(position, lanes, unrolled, last);
        else
          kernel.finish(position, lanes);
      });
}

Work nn::cpu::emitElementwise(Kernel &kernel) {
  linalg::GenericOp generic = kernel.epilogue;
  Loops loops = getLoops(generic, utils::IteratorType::parallel);
  if (!kernel.takesRows)
    loops = joinLoops(generic, loops);
  std::optional<Transposed> transposed = findTransposed(kernel, loops);
  Dim items = transposed ? emitInSquares(kernel, loops, *transposed)
                         : emitInRows(kernel, loops);
  return {items, kernel.estimateEpilogueCycles(), "elementwise",
          countOperations(generic)};
}
