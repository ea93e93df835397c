#include "StridedView.h"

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
              value = viewMatrices(op.getValue(), batch, keys);
  std::optional<StridedView> mask;
  if (Value terms = op.getMask()) {
    Dims own = rankOf(terms) ? dimsOf(terms).dropBack() : Dims();
    mask = viewMatrices(b.broadcast(terms, own.join({keys})), batch, queries);
  }

  // The heads are mostly joined again, which the kernel does as it writes.
  auto join =
      op->hasOneUse() ? dyn_cast<TransposeOp>(*op->user_begin()) : nullptr;
  if (join && (join.getPermutation().back() != rankOf(op) - 1 ||
               join->getBlock() != op->getBlock()))
    join = nullptr;
  Value result = join ? join.getResult() : op.getResult();
  StridedView written(result);
  if (join)
    written.axes = applyPermutation(
        written.axes, invertPermutationVector(join.getPermutation()));

  result.replaceAllUsesWith(FlashAttentionOp::create(
      b, result.getType(), query.base, key.base, value.base,
      mask ? mask->base : Value(),
      getDimsAttr(op.getContext(),
                  Dims{batch.product(), queries, keys}.join(headSizes)),
      describe(query), describe(key), describe(value),
      mask ? describe(*mask) : Attribute(), describe(written),
      op.getScaleAttr(), op.getWindowAttr(), op.getCapAttr(),
      op.getClearsHiddenAttr(), op.getClearsNanAttr(),
      mayRound ? b.getUnitAttr() : nullptr));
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
