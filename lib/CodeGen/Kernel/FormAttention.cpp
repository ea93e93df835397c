#include "StridedView.h"
#include "Window.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "nn/CodeGen/Kernel/Ops.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {
#define GEN_PASS_DEF_FORMATTENTION
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;
using namespace nn::kernel;

/// The kernel holds some rows of this size for each thread.
constexpr int64_t kMaxHeadSize = 1024;

/// Matrices whose rows are contiguous, for each position of `batch`.
static StridedView viewMatrices(Value tensor, const Dims &batch, Dim rows) {
  Dims shape = batch.join({rows, dimsOf(tensor).back()});
  StridedView view = StridedView::find(tensor);
  if (succeeded(view.broadcast(shape)) && view.axes.end()[-2].size() <= 1 &&
      view.axes.back().size() <= 1 &&
      llvm::all_of(view.axes.back(), [](auto run) { return run.stride == 1; }))
    return view;
  view = StridedView(tensor);
  (void)view.broadcast(shape);
  return view;
}

static Attribute describe(const StridedView &view) {
  const StridedView::Axis &rows = view.axes.end()[-2];
  Dims list{view.offset, rows.empty() ? 0 : rows[0].stride};
  for (const StridedView::Axis &axis : ArrayRef(view.axes).drop_back(2))
    for (auto [size, stride] : axis)
      list.append({size, stride});
  return getDimsAttr(view.base.getContext(), list);
}

/// The concatenation of earlier rows and later ones that `view` reads, or null.
static ConcatOp findCache(const StridedView &view) {
  Value tensor = view.base;
  while (auto reshape = tensor.getDefiningOp<ReshapeOp>())
    tensor = reshape.getInput();
  auto concat = tensor.getDefiningOp<ConcatOp>();
  const StridedView::Axis &rows = view.axes.end()[-2];
  if (!concat || concat.getInputs().size() != 2 || concat.getAxis() != 0 ||
      view.offset != 0 || rows.empty())
    return nullptr;
  Dim count = dimsOf(concat)[0], stride = dimsOf(concat).dropFront().product();
  bool isWhole = rows[0].size == count && rows[0].stride == stride;
  bool isBroadcast = rows[0].size == broadcastDim(rows[0].size, count) &&
                     rows[0].stride == stride * lessFlag(1, count);
  return !count.isStatic() && (isWhole || isBroadcast) ? concat : nullptr;
}

/// Leaves `key` and `value` with only the later rows, and gives the earlier
/// ones.
static SmallVector<Value> splitCache(GraphBuilder &b, StridedView &key,
                                     StridedView &value, Dim keys) {
  std::array concats{findCache(key), findCache(value)};
  if (!concats[0] || !concats[1])
    return {};
  SmallVector<Value> cache;
  for (auto [view, concat] : llvm::zip(std::array{&key, &value}, concats)) {
    cache.push_back(concat.getInputs()[0]);
    view->base = concat.getInputs()[1];
    view->axes.end()[-2] = {{keys, dimsOf(concat).dropFront().product()}};
  }
  // Exporters often leave these unproved.
  Dims lengths{dimsOf(cache[0])[0], dimsOf(key.base)[0], dimsOf(cache[1])[0],
               dimsOf(value.base)[0], keys},
      margins;
  for (Dim difference : {lengths[0] - lengths[2], lengths[1] - lengths[3],
                         lengths[0] + lengths[1] - keys})
    if (difference != 0)
      margins.append({difference, -difference});
  if (!margins.empty())
    RequireOp::create(b, margins,
                      "%d cached and %d new keys, and %d and %d values, do not "
                      "fit attention to %d",
                      lengths);
  return cache;
}

/// A cache is read fastest in order, all heads at once. So for a step of one or
/// two queries, threads share the keys and not the heads.
static Dim countParts(Dim queries) {
  // However many keys there are, so that no buffer grows with them.
  constexpr int64_t parts = 8;
  return 1 + lessFlag(queries, 3) * (parts - 1);
}

static Value mergeParts(GraphBuilder &b, AttentionOp op, Value parts,
                        Dim keys) {
  Dims shape = dimsOf(parts), starts(shape.size(), 0);
  Dim size = dimsOf(op).back();
  auto getColumns = [&](Dim first, Dim count) {
    return b.slice(parts, starts.dropBack().join({first}),
                   shape.dropBack().join({count}));
  };
  Value scores = getColumns(size, 1);
  Value factors = b.make<ExpOp>(b.make<SubOp>(
      scores, b.make<ReduceOp>(scores, Reduction::Max, Shape{0})));
  auto add = [&](Value terms) {
    return b.make<ReduceOp>(b.make<MulOp>(terms, factors), Reduction::Sum,
                            Shape{0});
  };
  // An empty sum is zero.
  Value total = b.make<AddOp>(add(getColumns(size + 1, 1)),
                              b.sizeLike(parts, equalFlag(keys, 0)));
  Value result = b.make<DivOp>(add(getColumns(0, size)), total);
  if (!op.getClearsHidden() && !op.getClearsNan())
    return result;
  return b.select(
      b.compare(total,
                op.getClearsNan() ? Comparison::Greater : Comparison::NotEqual,
                b.scalar(0)),
      result, b.scalar(0));
}

static void replace(AttentionOp op, bool mayRound) {
  Dims shape = dimsOf(op), batch = shape.dropBack(2);
  Dim queries = shape.end()[-2], keys = dimsOf(op.getKey()).end()[-2];
  Dims headSizes{dimsOf(op.getQuery()).back(), shape.back()};
  if (!elementTypeOf(op).isF32() || llvm::any_of(headSizes, [](Dim size) {
        return size.getStatic() < 1 || size.getStatic() > kMaxHeadSize;
      }))
    return;
  GraphBuilder b(op);
  StridedView query = viewMatrices(op.getQuery(), batch, queries),
              key = viewMatrices(op.getKey(), batch, keys),
              value = viewMatrices(op.getValue(), batch,
                                   dimsOf(op.getValue()).end()[-2]);
  std::optional<StridedView> mask;
  if (Value terms = op.getMask()) {
    Dims own = rankOf(terms) ? dimsOf(terms).dropBack() : Dims();
    mask = viewMatrices(b.broadcast(terms, own.join({keys})), batch, queries);
  }

  SmallVector<Value> cache = splitCache(b, key, value, keys);
  Attribute cached = cache.empty()
                         ? nullptr
                         : getDimAttr(op.getContext(), dimsOf(cache[0])[0]);

  // The heads are mostly joined again, which the kernel does as it writes.
  auto join =
      op->hasOneUse() ? dyn_cast<TransposeOp>(*op->user_begin()) : nullptr;
  if (join && (join.getPermutation().back() != rankOf(op) - 1 ||
               join->getBlock() != op->getBlock()))
    join = nullptr;
  Value result = join ? join.getResult() : op.getResult();
  Dims layout = dimsOf(result), parts;
  // Its rows have room for the score and the sum, and stay aligned.
  if (!cache.empty()) {
    layout.back() += kPanelWidth;
    parts = {countParts(queries)};
  }
  StridedView written(result, layout);
  if (join)
    written.axes = applyPermutation(
        written.axes, invertPermutationVector(join.getPermutation()));

  Value attended = FlashAttentionOp::create(
      b, getTensorType(parts.join(layout), b.getF32Type()), query.base,
      key.base, value.base, mask ? mask->base : Value(), cache, cached,
      getDimsAttr(op.getContext(),
                  Dims{batch.product(), queries, keys}.join(headSizes)),
      describe(query), describe(key), describe(value),
      mask ? describe(*mask) : Attribute(), describe(written),
      op.getScaleAttr(), op.getWindowAttr(), op.getCapAttr(),
      op.getClearsHiddenAttr(), op.getClearsNanAttr(),
      mayRound ? b.getUnitAttr() : nullptr,
      parts.empty() ? nullptr : b.getUnitAttr());
  result.replaceAllUsesWith(
      parts.empty()
          ? attended
          : b.reshape(mergeParts(b, op, attended, keys), dimsOf(result)));
  if (join)
    join.erase();
  op.erase();
}

namespace {
struct FormAttention : nn::impl::FormAttentionBase<FormAttention> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<AttentionOp> ops;
    getOperation().walk([&](AttentionOp op) { ops.push_back(op); });
    for (AttentionOp op : ops)
      replace(op, mayRound);
  }
};
} // namespace
