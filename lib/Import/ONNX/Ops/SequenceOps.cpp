// Sequences and optionals, which exist only while a graph is imported.

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Indices.h"
#include "Import/ONNX/Ops/Utils/RunTimeAxes.h"
#include "Import/ONNX/Ops/Utils/Sequence.h"
#include "nn/Builders/Expr.h"
#include "nn/Builders/Indexing.h"

using namespace mlir;

namespace nn::onnx {

/// A longer split is packed, which needs no op for each part.
constexpr int64_t kMaxListedParts = 64;

/// Input 0, or null after an error.
static Sequence::Pointer getSequence(Node &node) {
  Sequence::Pointer sequence = node.getOperand(0).sequence;
  if (!sequence)
    node.refuse() << "input 0 must be a sequence";
  return sequence;
}

static LogicalResult yieldSequence(Node &node, Sequence::Pointer sequence) {
  return node.yieldOperands(Operand(std::move(sequence)));
}

static FailureOr<Dim> readPosition(Node &node, size_t index, Dim otherwise) {
  if (node.getOperand(index).sequence)
    return node.refuse() << "the position must be a tensor";
  return node.input(index) ? node.readScalar(index, "the position") : otherwise;
}

static LogicalResult buildSequenceConstruct(Node &node) {
  return yieldSequence(node, Sequence::make(node, llvm::to_vector_of<Part, 1>(
                                                      node.getInputs())));
}

static LogicalResult buildSequenceEmpty(Node &node) {
  // The tensors that are inserted have it too.
  node.ignore({"dtype"});
  return yieldSequence(node, Sequence::make(node, {}));
}

static LogicalResult buildSequenceLength(Node &node) {
  Sequence::Pointer sequence = getSequence(node);
  if (!sequence)
    return failure();
  return node.yield(node.sizes(node.getI64Type(), {}, {sequence->getLength()}));
}

static LogicalResult buildSequenceAt(Node &node) {
  Sequence::Pointer sequence = getSequence(node);
  FailureOr<Dim> position = node.readScalar(1, "the position");
  if (!sequence || failed(position))
    return failure();
  return node.yield(sequence->get(node, *position));
}

static LogicalResult buildSequenceInsert(Node &node) {
  Sequence::Pointer sequence = getSequence(node);
  if (!sequence)
    return failure();
  if (!node.input(1))
    return node.refuse() << "input 1 must be a tensor";
  FailureOr<Dim> position = readPosition(node, 2, sequence->getLength());
  if (failed(position))
    return failure();
  return yieldSequence(node, sequence->insert(node, *position, node.input(1)));
}

static LogicalResult buildSequenceErase(Node &node) {
  Sequence::Pointer sequence = getSequence(node);
  FailureOr<Dim> position = readPosition(node, 1, -1);
  if (!sequence || failed(position))
    return failure();
  return yieldSequence(node, sequence->erase(node, *position));
}

/// For each element of a tensor, [outer, total, inner], its place among the
/// packed elements of the parts that it is joined from. Those have these
/// `offsets` there, and these `lengths` on the middle axis.
static Expr locateInParts(Expr offsets, Expr lengths, const Dims &joined) {
  GraphBuilder &b = offsets.getBuilder();
  if (b.hasFailed())
    return offsets.with(Value());
  Expr ends = lengths.with(b.make<CumSumOp>(lengths, 0));
  Value endings = b.make<ScatterOp>(fillLike(b, ends, {joined[1]}, 0), ends,
                                    fillLike(b, ends, dimsOf(lengths), 1), 0,
                                    b.getAttr<ReductionAttr>(Reduction::Sum));
  Value owners = b.make<CumSumOp>(endings, 0);
  auto spread = [&](Expr list) {
    return list.with(b.make<GatherOp>(list, owners, 0))
        .reshape({1, joined[1], 1});
  };
  auto count = [&](int64_t axis) {
    return Expr(b, b.iota(joined[axis], axis, 3));
  };
  Expr rows = count(0) * spread(lengths) + count(1) - spread(ends - lengths);
  return rows * joined[2] + spread(offsets) + count(2);
}

/// `lengths` is an int32 list, and `common` is each of them, or unknown.
static LogicalResult splitPacked(Node &node, int64_t axis, Expr lengths,
                                 Dim common, bool keepsAxis) {
  if (node.hasFailed())
    return failure();
  Dims shape = dimsOf(node.input(0));
  Dims around = splitAround(node, shape, axis), column{dimsOf(lengths)[0], 1};
  Expr offsets = (lengths.with(node.make<CumSumOp>(lengths, 0)) - lengths) *
                 (around[0] * around[2]);
  Value elements;
  if (around[0] == 1 || common == 1) {
    elements = flatten(node, withAxisMoved(node, node.input(0), axis, 0));
  } else {
    Value places = flatten(node, locateInParts(offsets, lengths, around));
    Value all = node.iota(shape.product());
    elements = node.make<GatherOp>(
        flatten(node, node.input(0)),
        node.make<ScatterOp>(all, places, all, 0, ReductionAttr()), 0);
  }
  SmallVector<Value> columns{offsets.reshape(column)};
  for (Dim size : shape)
    columns.push_back(offsets.with(size).broadcast(column));
  columns[1 + axis] = lengths.reshape(column);
  shape[axis] = common;
  if (!keepsAxis) {
    columns.erase(columns.begin() + 1 + axis);
    shape.erase(shape.begin() + axis);
  }
  return yieldSequence(
      node,
      Sequence::make(node, Part(elements, node.concat(columns, 1), shape)));
}

static LogicalResult splitListed(Node &node, int64_t axis, const Dims &sizes,
                                 bool keepsAxis) {
  Dim extent = dimsOf(node.input(0))[axis], start = 0;
  std::vector<Part> parts;
  for (Dim given : sizes) {
    Dim size = requireSize(node, given, "the size of a part");
    Value part = sliceAxis(node, node.input(0), axis, start, size);
    parts.emplace_back(keepsAxis ? part : removeAxis(node, part, axis));
    start += size;
  }
  node.checkRange(start, extent, extent, "the sum of the parts' sizes");
  return yieldSequence(node, Sequence::make(node, parts));
}

static bool isFew(Dim count) {
  return count.isStatic() && count.getStatic() <= kMaxListedParts;
}

static LogicalResult splitBySizes(Node &node, int64_t axis) {
  Expr given(node, flatten(node, node.input(1)));
  if (isFew(dimsOf(given)[0])) {
    FailureOr<Dims> sizes = node.readList(1, "the sizes");
    return failed(sizes) ? failure()
                         : splitListed(node, axis, *sizes, /*keepsAxis=*/true);
  }
  Dim extent = dimsOf(node.input(0))[axis];
  node.checkRange(given, 0, extent, "the size of a part");
  node.checkRange(given.as(node.getI64Type()).sum(0), extent, extent,
                  "the sum of the parts' sizes");
  return splitPacked(node, axis, given.toIndex(), ShapedType::kDynamic,
                     /*keepsAxis=*/true);
}

static LogicalResult buildSplitToSequence(Node &node) {
  FailureOr<int64_t> axis = node.getAxis(0, rankOf(node.input(0)));
  bool keepsAxis = node.getFlag("keepdims", true) || node.input(1);
  if (failed(axis))
    return failure();
  if (node.input(1) && rankOf(node.input(1)) > 0)
    return splitBySizes(node, *axis);
  FailureOr<Dim> given =
      node.input(1) ? node.readScalar(1, "the size") : Dim(1);
  if (failed(given))
    return failure();
  node.checkRange(*given, 1, kMaxSizeValue, "the size of a part");
  Dim size = clampDim(*given, 1, kMaxDimension);
  Dim extent = dimsOf(node.input(0))[*axis], count = ceilDiv(extent, size);
  if (isFew(count)) {
    Dims sizes(count.getStatic(), size);
    if (!sizes.empty())
      sizes.back() = extent - size * (count - 1);
    return splitListed(node, *axis, sizes, keepsAxis);
  }
  Expr starts = Expr(node, node.iota(count)) * size;
  return splitPacked(node, *axis, (starts.with(extent) - starts).min(size),
                     count * size == extent ? size : ShapedType::kDynamic,
                     keepsAxis);
}

static Value joinPacked(Node &node, const Part &whole, int64_t axis,
                        bool stacks) {
  Expr table(node, whole.table);
  Dim count = whole.getLength();
  node.checkRange(count, 1, kMaxDimension, "the sequence's length");
  Dims shape = whole.shape;
  for (auto [index, size] : llvm::enumerate(shape)) {
    if (size.isKnown() || (!stacks && std::cmp_equal(index, axis)))
      continue;
    Expr sizes = table.at(1, 1 + index);
    size = bindSize(node, sizes.at(0, 0));
    node.checkRange(sizes, size, size,
                    "the size of axis " + Twine(index) + " of a tensor");
  }
  if (stacks)
    shape.insert(shape.begin() + axis, 1);
  Expr lengths =
      stacks ? table.with(1).broadcast({count}) : table.at(1, 1 + axis);
  shape[axis] = shape[axis].isKnown() ? shape[axis] * count
                                      : bindSize(node, lengths.sum(0));
  Value places =
      locateInParts(table.at(1, 0), lengths, splitAround(node, shape, axis));
  return node.reshape(take(node, whole.elements, places, 0), shape);
}

static LogicalResult buildConcatFromSequence(Node &node) {
  Sequence::Pointer sequence = getSequence(node);
  if (!sequence || failed(node.require("axis")))
    return failure();
  if (sequence->getParts().empty())
    return node.error() << "the sequence is empty";
  bool stacks = node.getFlag("new_axis");
  int64_t rank = std::ssize(sequence->getLayout().shape);
  FailureOr<int64_t> axis = node.getAxis(0, rank + stacks);
  if (failed(axis))
    return failure();
  if (!sequence->isList()) {
    FailureOr<Part> whole = sequence->pack(node);
    return failed(whole) ? failure()
                         : node.yield(joinPacked(node, *whole, *axis, stacks));
  }
  SmallVector<Value> tensors;
  for (const Part &part : sequence->getParts())
    if (succeeded(node.checkRank(part.elements, "each tensor", rank)))
      tensors.push_back(stacks ? insertAxis(node, part.elements, *axis)
                               : part.elements);
  return node.yield(node.concat(tensors, *axis));
}

static bool hasElement(Node &node) {
  return node.input(0) || node.getOperand(0).sequence;
}

static LogicalResult buildOptional(Node &node) {
  // That of the element, which says nothing if there is none.
  node.ignore({"type"});
  Operand empty;
  empty.isEmptyOptional = true;
  return node.yieldOperands(hasElement(node) ? node.getOperand(0) : empty);
}

static LogicalResult buildOptionalHasElement(Node &node) {
  return node.yield(node.integers(node.getI1Type(), {}, hasElement(node)));
}

static LogicalResult buildOptionalGetElement(Node &node) {
  if (!hasElement(node))
    return node.error() << "the optional is empty";
  return node.yieldOperands(node.getOperand(0));
}

/// For an op that may be given a sequence or an optional.
static OpEntry onLists(StringRef name, Arity arity,
                       LogicalResult (*build)(Node &)) {
  return {name, arity, build, Floats::Stored, "", "", true};
}

ArrayRef<OpEntry> getSequenceOps() {
  static const OpEntry ops[] = {
      onLists("ConcatFromSequence", {1}, buildConcatFromSequence),
      onLists("Optional", {0, 1}, buildOptional),
      onLists("OptionalGetElement", {1}, buildOptionalGetElement),
      onLists("OptionalHasElement", {0, 1}, buildOptionalHasElement),
      onLists("SequenceAt", {2}, buildSequenceAt),
      {"SequenceConstruct",
       {1, Arity::kAny},
       buildSequenceConstruct,
       Floats::Stored},
      {"SequenceEmpty", {0}, buildSequenceEmpty},
      onLists("SequenceErase", {1, 2}, buildSequenceErase),
      onLists("SequenceInsert", {2, 3}, buildSequenceInsert),
      onLists("SequenceLength", {1}, buildSequenceLength),
      {"SplitToSequence", {1, 2}, buildSplitToSequence, Floats::Stored},
  };
  return ops;
}

} // namespace nn::onnx
