// Removes data movement that changes nothing, and moves constants' data at
// compile time.

#include "Number.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "nn/Dialect/IR/Ops.h"
#include "nn/Dialect/Utils/Constants.h"

using namespace mlir;
using namespace nn;

/// Whether `op` moves `input`'s elements as they are, between known shapes.
static bool movesPlainly(Operation *op, Value input) {
  RankedTensorType result = typeOf(op->getResult(0));
  return dimsOf(result).isKnown() && dimsOf(input).isKnown() &&
         result.getElementType() == elementTypeOf(input);
}

static bool keepsType(Operation *op, Value input) {
  return movesPlainly(op, input) &&
         op->getResult(0).getType() == input.getType();
}

namespace {
/// Element `i` of a strided view is at `offset + dot(i, strides)`.
struct View {
  Shape strides;
  int64_t offset = 0;
};
} // namespace

template <size_t elementBytes>
static void copyElements(ArrayRef<int64_t> shape, const char *source,
                         const int64_t *sourceStrides, char *target,
                         const int64_t *targetStrides) {
  if (shape.empty()) {
    std::memcpy(target, source, elementBytes);
    return;
  }
  int64_t read = *sourceStrides * elementBytes,
          written = *targetStrides * elementBytes;
  for (int64_t i = 0; i < shape.front();
       ++i, source += read, target += written) {
    if (shape.size() == 1)
      std::memcpy(target, source, elementBytes);
    else
      copyElements<elementBytes>(shape.drop_front(), source, sourceStrides + 1,
                                 target, targetStrides + 1);
  }
}

static void copyElements(ArrayRef<int64_t> shape, int64_t elementBytes,
                         const char *source, const View &from, char *target,
                         const View &to) {
  if (countElements(shape) == 0)
    return;
  while (!shape.empty() && shape.back() == 1)
    shape = shape.drop_back();
  std::array copiers{copyElements<1>, copyElements<2>, copyElements<4>,
                     copyElements<8>};
  copiers[llvm::Log2_64(elementBytes)](
      shape, source + from.offset * elementBytes, from.strides.data(),
      target + to.offset * elementBytes, to.strides.data());
}

static ElementsAttr readView(Attribute source, RankedTensorType type,
                             const View &view) {
  ConstantBytes data(cast<ElementsAttr>(source));
  return makeElements(type, [&](MutableArrayRef<char> target) {
    copyElements(type.getShape(), getElementBytes(type.getElementType()),
                 data.bytes().data(), view, target.data(),
                 {getStrides(type.getShape())});
  });
}

OpFoldResult ReshapeOp::fold(FoldAdaptor adaptor) {
  if (!movesPlainly(*this, getInput()))
    return {};
  if (keepsType(*this, getInput()))
    return getInput();
  if (adaptor.getInput() && getType().hasStaticShape())
    return reshapeElements(cast<ElementsAttr>(adaptor.getInput()),
                           shapeOf(*this));
  auto producer = getInput().getDefiningOp<ReshapeOp>();
  // One whose sizes a run must check stays.
  if (!producer || !movesPlainly(producer, producer.getInput()) ||
      dimsOf(producer).product() != dimsOf(producer.getInput()).product())
    return {};
  getInputMutable().assign(producer.getInput());
  return keepsType(*this, getInput()) ? getInput() : getResult();
}

// A broadcast constant stays small until it is used, unless it may be a shape
// or a list of indices.
OpFoldResult BroadcastOp::fold(FoldAdaptor adaptor) {
  constexpr int64_t maxElements = 4096;
  if (keepsType(*this, getInput()))
    return getInput();
  if (!adaptor.getInput() || !movesPlainly(*this, getInput()) ||
      !elementTypeOf(*this).isInteger() || !getType().hasStaticShape() ||
      getType().getNumElements() > maxElements)
    return {};
  return readView(
      adaptor.getInput(), getType(),
      {getBroadcastStrides(shapeOf(getInput()), getShape().size())});
}

OpFoldResult TransposeOp::fold(FoldAdaptor adaptor) {
  if (!movesPlainly(*this, getInput()))
    return {};
  if (isIdentityPermutation(getPermutation()))
    return getInput();
  if (!adaptor.getInput() || !getType().hasStaticShape())
    return {};
  return readView(
      adaptor.getInput(), getType(),
      {applyPermutation(getStrides(shapeOf(getInput())), getPermutation())});
}

LogicalResult TransposeOp::canonicalize(TransposeOp op,
                                        PatternRewriter &rewriter) {
  if (!movesPlainly(op, op.getInput()))
    return failure();
  auto producer = op.getInput().getDefiningOp<TransposeOp>();
  if (producer && movesPlainly(producer, producer.getInput())) {
    rewriter.replaceOpWithNewOp<TransposeOp>(
        op, op.getType(), producer.getInput(),
        applyPermutation(producer.getPermutation(), op.getPermutation()));
    return success();
  }
  Shape moved = llvm::filter_to_vector(op.getPermutation(), [&](int64_t axis) {
    return shapeOf(op.getInput())[axis] != 1;
  });
  if (!llvm::is_sorted(moved))
    return failure();
  rewriter.replaceOpWithNewOp<ReshapeOp>(op, op.getType(), op.getInput(),
                                         dimsOf(op));
  return success();
}

OpFoldResult SliceOp::fold(FoldAdaptor adaptor) {
  if (!movesPlainly(*this, getInput()))
    return {};
  if (keepsType(*this, getInput()) &&
      llvm::all_of(getStrides(), [](Dim stride) { return stride == 1; }))
    return getInput();
  if (!adaptor.getInput() || !getType().hasStaticShape() ||
      !getStarts().join(getSizes()).join(getStrides()).isStatic())
    return {};
  View view{nn::getStrides(shapeOf(getInput()))};
  for (auto [stride, start, size, step] :
       llvm::zip(view.strides, getStarts().getStatic(), getSizes().getStatic(),
                 getStrides().getStatic())) {
    view.offset += size > 0 ? start * stride : 0;
    stride *= size > 1 ? step : 0;
  }
  return readView(adaptor.getInput(), getType(), view);
}

/// Folded, a chain of these would double its size with each op.
static bool repeatsLargeInputs(ConcatOp op) {
  DenseSet<Attribute> seen;
  return op.getType().getNumElements() > kMaxComputedElements &&
         !llvm::all_of(op.getInputs(), [&](Value input) {
           return seen.insert(getConstantElements(input)).second;
         });
}

OpFoldResult ConcatOp::fold(FoldAdaptor adaptor) {
  if (!llvm::all_of(getInputs(),
                    [&](Value input) { return movesPlainly(*this, input); }))
    return {};
  if (getInputs().size() == 1)
    return getInputs().front();
  if (llvm::is_contained(adaptor.getInputs(), Attribute()) ||
      !getType().hasStaticShape() || repeatsLargeInputs(*this))
    return {};
  return makeElements(getType(), [&](MutableArrayRef<char> target) {
    View to{getStrides(shapeOf(*this))};
    for (auto [input, data] : llvm::zip(getInputs(), adaptor.getInputs())) {
      copyElements(shapeOf(input), getElementBytes(elementTypeOf(input)),
                   ConstantBytes(cast<ElementsAttr>(data)).bytes().data(),
                   {getStrides(shapeOf(input))}, target.data(), to);
      to.offset += shapeOf(input)[getAxis()] * to.strides[getAxis()];
    }
  });
}

OpFoldResult PadOp::fold(FoldAdaptor adaptor) {
  if (keepsType(*this, getInput()))
    return getInput();
  // Weights are padded by little; anything else is better left to run time.
  constexpr int64_t maxGrowth = 64;
  if (!adaptor.getInput() || getValue() || getMode() != PadMode::Constant ||
      !movesPlainly(*this, getInput()) || !getType().hasStaticShape() ||
      !getLow().isStatic() || !elementTypeOf(*this).isIntOrFloat() ||
      getByteSize(getType()) > maxGrowth * getByteSize(getInput().getType()))
    return {};
  return makeElements(getType(), [&](MutableArrayRef<char> target) {
    View to{getStrides(shapeOf(*this))};
    for (auto [low, stride] : llvm::zip(getLow().getStatic(), to.strides))
      to.offset += low * stride;
    ConstantBytes data(cast<ElementsAttr>(adaptor.getInput()));
    copyElements(shapeOf(getInput()), getElementBytes(elementTypeOf(*this)),
                 data.bytes().data(), {getStrides(shapeOf(getInput()))},
                 target.data(), to);
  });
}

OpFoldResult ResizeOp::fold(FoldAdaptor) {
  return keepsType(*this, getInput()) ? getInput() : OpFoldResult();
}
