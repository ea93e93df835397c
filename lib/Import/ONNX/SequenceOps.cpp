// Sequences and optionals, which exist only while a graph is imported.

#include "Indices.h"
#include "OpTable.h"
#include "RunTimeAxes.h"

#include "nn/Dialect/Decompose.h"

using namespace mlir;

namespace nn::onnx {

using List = SmallVector<Value>;

constexpr int64_t kMaxLength = 1 << 16;

static FailureOr<List> getSequence(Node &node) {
  const std::optional<List> &sequence = node.getOperands().front().sequence;
  if (!sequence)
    return node.refuse() << "input 0 must be a sequence";
  return *sequence;
}

static LogicalResult yieldSequence(Node &node, ArrayRef<Value> tensors) {
  Operand result;
  result.sequence = List(tensors);
  return node.yieldOperands(result);
}

/// Counts a negative one from `length`. It is `last` if it is left out.
static FailureOr<int64_t> getPosition(Node &node, size_t index, int64_t length,
                                      int64_t last) {
  FailureOr<Dim> position =
      node.input(index) ? node.readScalar(index, "the position") : Dim(last);
  if (failed(position))
    return failure();
  if (!position->isStatic())
    return node.refuse() << "the position must be known at compile time";
  node.checkRange(*position, -length, last, "the position");
  if (node.hasFailed())
    return failure();
  return position->getStatic() + (position->getStatic() < 0 ? length : 0);
}

static LogicalResult buildSequenceConstruct(Node &node) {
  return yieldSequence(node, node.getInputs());
}

static LogicalResult buildSequenceLength(Node &node) {
  FailureOr<List> list = getSequence(node);
  if (failed(list))
    return failure();
  return node.yield(node.integers(node.getI64Type(), {}, std::ssize(*list)));
}

/// For a position that only a run can tell, which needs tensors of one shape.
static Value pickAtRunTime(Node &node, const List &list) {
  List rows = llvm::map_to_vector(
      list, [&](Value tensor) { return insertAxis(node, tensor, 0); });
  Value position = node.reshape(node.input(1), {});
  return take(node, node.concat(rows, 0),
              resolveIndices(node, position, std::ssize(list)), 0);
}

static LogicalResult buildSequenceAt(Node &node) {
  FailureOr<List> list = getSequence(node);
  if (failed(list))
    return failure();
  if (node.input(1) && !readConstant(node.input(1)) && !list->empty() &&
      llvm::all_equal(ValueRange(*list).getTypes()))
    return node.yield(pickAtRunTime(node, *list));
  int64_t length = std::ssize(*list);
  FailureOr<int64_t> position = getPosition(node, 1, length, length - 1);
  return failed(position) ? failure() : node.yield((*list)[*position]);
}

static LogicalResult buildSequenceInsert(Node &node) {
  FailureOr<List> list = getSequence(node);
  if (failed(list))
    return failure();
  if (!node.input(1))
    return node.refuse() << "input 1 must be a tensor";
  int64_t length = std::ssize(*list);
  FailureOr<int64_t> position = getPosition(node, 2, length, length);
  if (failed(position))
    return failure();
  list->insert(list->begin() + *position, node.input(1));
  return yieldSequence(node, *list);
}

static LogicalResult buildSequenceErase(Node &node) {
  FailureOr<List> list = getSequence(node);
  if (failed(list))
    return failure();
  int64_t length = std::ssize(*list);
  FailureOr<int64_t> position = getPosition(node, 1, length, length - 1);
  if (failed(position))
    return failure();
  list->erase(list->begin() + *position);
  return yieldSequence(node, *list);
}

static FailureOr<Dims> getPartSizes(Node &node, Dim extent) {
  if (node.input(1) && rankOf(node.input(1)) > 0)
    return node.readList(1, "the sizes");
  FailureOr<Dim> size = node.input(1) ? node.readScalar(1, "the size") : Dim(1);
  if (failed(size))
    return failure();
  node.checkRange(*size, 1, kMaxSizeValue, "the size of a part");
  Dim count = ceilDiv(extent, *size);
  if (node.hasFailed())
    return failure();
  if (!count.isStatic() || count.getStatic() > kMaxLength)
    return node.refuse()
           << "the number of parts must be known at compile time, "
           << "and at most " << kMaxLength
           << "; fix the sizes with --input-shape";
  Dims sizes(count.getStatic(), *size);
  if (!sizes.empty())
    sizes.back() = extent - *size * (count - 1);
  return sizes;
}

static LogicalResult buildSplitToSequence(Node &node) {
  Value input = node.input(0);
  FailureOr<int64_t> axis = node.getAxis(0, rankOf(input));
  if (failed(axis))
    return failure();
  Dim extent = dimsOf(input)[*axis], start = 0;
  FailureOr<Dims> sizes = getPartSizes(node, extent);
  if (failed(sizes))
    return failure();
  bool keepsAxis = node.input(1) || node.getFlag("keepdims", true);
  List parts;
  for (Dim given : *sizes) {
    Dim size = requireSize(node, given, "the size of a part");
    Value part = sliceAxis(node, input, *axis, start, size);
    parts.push_back(keepsAxis ? part : removeAxis(node, part, *axis));
    start += size;
  }
  node.checkRange(start, extent, extent, "the sum of the parts' sizes");
  return yieldSequence(node, parts);
}

static LogicalResult buildConcatFromSequence(Node &node) {
  FailureOr<List> list = getSequence(node);
  if (failed(list) || failed(node.require("axis")))
    return failure();
  if (list->empty())
    return node.error() << "the sequence is empty";
  bool stacks = node.getFlag("new_axis");
  int64_t rank = rankOf(list->front());
  FailureOr<int64_t> axis = node.getAxis(0, rank + stacks);
  if (failed(axis))
    return failure();
  for (Value &tensor : *list)
    if (stacks && succeeded(node.checkRank(tensor, "each tensor", rank)))
      tensor = insertAxis(node, tensor, *axis);
  return node.yield(node.concat(*list, *axis));
}

static bool hasElement(Node &node) {
  return node.input(0) ||
         (!node.getOperands().empty() && node.getOperands().front().sequence);
}

static LogicalResult buildOptional(Node &node) {
  Operand empty;
  empty.isEmptyOptional = true;
  return node.yieldOperands(hasElement(node) ? node.getOperands().front()
                                             : empty);
}

static LogicalResult buildOptionalHasElement(Node &node) {
  return node.yield(node.integers(node.getI1Type(), {}, hasElement(node)));
}

static LogicalResult buildOptionalGetElement(Node &node) {
  if (!hasElement(node))
    return node.error() << "the optional is empty";
  return node.yieldOperands(node.getOperands());
}

/// For an op that may be given a sequence or an optional.
static OpEntry onLists(StringRef name, Arity arity,
                       LogicalResult (*build)(Node &), StringRef notes = "") {
  return {name, arity, build, Floats::Stored, notes, "", true};
}

ArrayRef<OpEntry> getSequenceOps() {
  static const OpEntry ops[] = {
      onLists("ConcatFromSequence", {1}, buildConcatFromSequence),
      onLists("Optional", {0, 1}, buildOptional),
      onLists("OptionalGetElement", {1}, buildOptionalGetElement),
      onLists("OptionalHasElement", {0, 1}, buildOptionalHasElement),
      onLists("SequenceAt", {2}, buildSequenceAt,
              "A run-time position needs tensors of one shape"),
      {"SequenceConstruct",
       {1, Arity::kAny},
       buildSequenceConstruct,
       Floats::Stored},
      {"SequenceEmpty", {0}, buildSequenceConstruct},
      onLists("SequenceErase", {1, 2}, buildSequenceErase,
              "At a constant position"),
      onLists("SequenceInsert", {2, 3}, buildSequenceInsert,
              "At a constant position"),
      onLists("SequenceLength", {1}, buildSequenceLength),
      {"SplitToSequence",
       {1, 2},
       buildSplitToSequence,
       Floats::Stored,
       "Into a static number of parts"},
  };
  return ops;
}

} // namespace nn::onnx
