// StableHLO's ops on windows, and the two builtin ops that stand for parts of
// them.

#include "Import/TFLite/OpTable.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "nn/Builders/Indexing.h"
#include "nn/Builders/Numeric.h"
#include "nn/Builders/Windows.h"

using namespace mlir;

namespace nn::tflite {

/// Clamped as by `Node::getInts`.
static Shape readList(const flatbuffers::Vector<int64_t> *stored) {
  return llvm::map_to_vector(llvm::seq(sizeOf(stored)), [&](int64_t index) {
    // The list is only sure to be aligned to four bytes.
    int64_t value = 0;
    std::memcpy(&value, stored->Data() + index * sizeof value, sizeof value);
    return std::clamp(value, -kMaxDimension - 1, kMaxDimension + 1);
  });
}

/// An absent list has `count` times the `least`, or zeros if that is negative.
static LogicalResult readList(Node &node, StringRef role,
                              const flatbuffers::Vector<int64_t> *stored,
                              int64_t count, int64_t least, Shape &values) {
  values = readList(stored);
  if (values.empty())
    values.assign(count, std::max<int64_t>(least, 0));
  if (failed(node.checkLength(values, role, count)))
    return failure();
  return node.checkAtLeast(values, role, least);
}

constexpr int64_t kAnyAmount = -kMaxDimension;

/// What a subgraph of two scalars computes: nothing, if it gives the second.
static FailureOr<std::optional<Reduction>> readCombiner(Node &node,
                                                        int64_t index) {
  const ModelFile &file = node.getFile();
  const SubGraph *graph = file.getGraph(index);
  if (graph && sizeOf(graph->operators()) == 0)
    return std::optional<Reduction>();
  if (graph && sizeOf(graph->operators()) == 1) {
    std::string name = getOpName(file.getCode(*graph->operators()->Get(0)));
    StringRef plain = name;
    (void)(plain.consume_front("STABLEHLO_") ||
           plain.consume_front("LOGICAL_"));
    bool isBoolean = elementTypeOf(node.input(0)).isInteger(1);
    if (plain == "MAXIMUM" || (isBoolean && plain == "OR"))
      return std::optional(Reduction::Max);
    if (plain == "MINIMUM" || (isBoolean && plain == "AND"))
      return std::optional(Reduction::Min);
    if (plain == "ADD")
      return std::optional(Reduction::Sum);
    if (plain == "MUL" || plain == "MULTIPLY")
      return std::optional(Reduction::Product);
  }
  return node.error() << "subgraph " << index << " must be one addition, "
                      << "multiplication, maximum, minimum, AND or OR";
}

static LogicalResult buildInteriorPad(Node &node) {
  auto options = node.options<StablehloPadOptions>();
  Value input = node.input(0), filler = node.input(1);
  int64_t rank = rankOf(input);
  Shape low, high, factors;
  if (failed(readList(node, "edge_padding_low",
                      NN_OPTION(options, edge_padding_low), rank, kAnyAmount,
                      low)) ||
      failed(readList(node, "edge_padding_high",
                      NN_OPTION(options, edge_padding_high), rank, kAnyAmount,
                      high)) ||
      failed(readList(node, "interior_padding",
                      NN_OPTION(options, interior_padding), rank, 0, factors)))
    return failure();
  for (int64_t &factor : factors)
    ++factor;
  return node.yield(
      padOrCrop(node, dilate(node, input, factors, filler), low, high, filler));
}

static FailureOr<Shape> readFactors(Node &node, size_t index, StringRef role) {
  FailureOr<Shape> values = node.getInts(index, role, rankOf(node.input(0)));
  if (failed(values) || failed(node.checkAtLeast(*values, role, 1)))
    return failure();
  return values;
}

static LogicalResult buildDilate(Node &node) {
  FailureOr<Shape> factors = readFactors(node, 1, "the dilations");
  if (failed(factors))
    return failure();
  return node.yield(dilate(node, node.input(0), *factors, node.input(2)));
}

/// Each window begins with the node's second input.
static LogicalResult yieldWindows(Node &node, Value input, Reduction kind,
                                  ArrayRef<Shape> lists) {
  Value result = reduceWindows(node, input, kind, lists[0], lists[1], lists[2]);
  return node.yield(
      combine(node, kind, result, node.reshape(node.input(1), {})));
}

static LogicalResult buildBuiltinReduceWindow(Node &node) {
  SmallVector<Shape> lists;
  for (StringRef role : {"the window", "the strides", "the dilations"}) {
    FailureOr<Shape> list = readFactors(node, 2 + lists.size(), role);
    if (failed(list))
      return failure();
    lists.push_back(*list);
  }
  // In the order of the enum, after UNSUPPORTED.
  constexpr std::array kinds{Reduction::Sum, Reduction::Product,
                             Reduction::Min, Reduction::Max,
                             Reduction::Min, Reduction::Max};
  auto function = static_cast<int64_t>(
      NN_OPTION(node.options<ReduceWindowOptions>(), reduce_function));
  if (function < 1 || function > std::ssize(kinds))
    return node.error() << "function " << function << " is not supported (ADD, "
                        << "MUL, MINIMUM, MAXIMUM, ALL and ANY are)";
  return yieldWindows(node, node.input(0), kinds[function - 1], lists);
}

static LogicalResult buildReduceWindow(Node &node) {
  auto options = node.options<StablehloReduceWindowOptions>();
  Value input = node.input(0), filler = node.input(1);
  int64_t rank = rankOf(input);
  Shape window, strides, dilations, factors, pairs;
  if (failed(readList(node, "window_dimensions",
                      NN_OPTION(options, window_dimensions), rank, 1,
                      window)) ||
      failed(readList(node, "window_strides",
                      NN_OPTION(options, window_strides), rank, 1, strides)) ||
      failed(readList(node, "window_dilations",
                      NN_OPTION(options, window_dilations), rank, 1,
                      dilations)) ||
      failed(readList(node, "base_dilations",
                      NN_OPTION(options, base_dilations), rank, 1, factors)) ||
      failed(readList(node, "padding", NN_OPTION(options, padding), 2 * rank,
                      kAnyAmount, pairs)))
    return failure();
  auto kind = readCombiner(node, NN_OPTION(options, body_subgraph_index));
  if (failed(kind))
    return failure();
  std::optional<Reduction> reduction = *kind;
  if (!reduction)
    return node.error() << "subgraph "
                        << NN_OPTION(options, body_subgraph_index)
                        << " computes nothing";
  auto [low, high] = splitPairs(pairs);
  input =
      padOrCrop(node, dilate(node, input, factors, filler), low, high, filler);
  return yieldWindows(node, input, *reduction, {window, strides, dilations});
}

namespace {
/// The windows of the first input that a gather reads or a scatter writes, one
/// for each start in the second. The "list" is the result or the updates.
class IndexedWindows {
public:
  IndexedWindows(Node &node, Shape listAxes, Shape droppedAxes,
                 Shape indexedAxes, int64_t vectorAxis)
      : node(node), shape(shapeOf(node.input(0))),
        listAxes(std::move(listAxes)), droppedAxes(std::move(droppedAxes)),
        indexedAxes(std::move(indexedAxes)), vectorAxis(vectorAxis) {}

  LogicalResult readStarts() {
    starts = toIndices(node, node.input(1));
    if (starts && vectorAxis == rankOf(starts))
      starts = insertAxis(node, starts, vectorAxis);
    if (!starts)
      return failure();
    int64_t rank = std::ssize(shape), batchRank = rankOf(starts) - 1;
    if (failed(checkAxes(vectorAxis, "index_vector_dim", batchRank + 1)) ||
        failed(checkAxes(indexedAxes, "the indexed axes", rank)) ||
        failed(checkAxes(droppedAxes, "the collapsed axes", rank)) ||
        failed(checkAxes(listAxes, "the window's axes",
                         batchRank + std::ssize(listAxes))))
      return failure();
    if (listAxes.size() + droppedAxes.size() != shape.size() ||
        shapeOf(starts)[vectorAxis] != std::ssize(indexedAxes))
      return node.error() << "the axes in the options do not fit the input "
                          << formatList(shape) << " and the indices "
                          << formatList(shapeOf(node.input(1)));
    Shape order = moveToEnd(vectorAxis, batchRank + 1);
    batch = applyPermutation(shapeOf(starts), order);
    batch.pop_back();
    starts = node.reshape(node.transpose(starts, order),
                          {countElements(batch), std::ssize(indexedAxes)});
    listOrder = moveToEnd(listAxes, batchRank + std::ssize(listAxes));
    return failure(node.hasFailed());
  }

  LogicalResult gather(ArrayRef<int64_t> window) {
    Shape sizes = batch;
    for (auto [axis, size, length] : llvm::enumerate(window, shape)) {
      bool isDropped = llvm::is_contained(droppedAxes, axis);
      if (size > length || (isDropped && size != 1))
        return node.error() << "cannot take windows of " << formatList(window)
                            << " from " << formatList(shape);
      if (!isDropped)
        sizes.push_back(size);
    }
    auto [matrix, rows] = locate(window, /*staysInside=*/true);
    Value list = node.reshape(node.make<GatherOp>(matrix, rows, 0), sizes);
    return node.yield(node.transpose(list, invertPermutationVector(listOrder)));
  }

  LogicalResult scatter(Value updates, std::optional<Reduction> kind) {
    if (failed(node.checkRank(updates, "the updates", std::ssize(listOrder))))
      return failure();
    Value list = node.transpose(updates, listOrder);
    if (shapeOf(list).take_front(batch.size()) != ArrayRef(batch))
      return node.error() << "the updates " << formatList(shapeOf(updates))
                          << " do not fit the indices "
                          << formatList(shapeOf(node.input(1)));
    Shape window;
    const int64_t *next = shapeOf(list).begin() + batch.size();
    for (int64_t axis : llvm::seq(std::ssize(shape)))
      window.push_back(llvm::is_contained(droppedAxes, axis) ? 1 : *next++);
    auto [matrix, rows] = locate(window, /*staysInside=*/false);
    if (node.hasFailed())
      return failure();
    list = node.reshape(list, {shapeOf(rows)[0], shapeOf(matrix)[1]});
    return node.yield(
        node.reshape(scatterPoints(node, matrix, rows, list, kind), shape));
  }

private:
  LogicalResult checkAxes(ArrayRef<int64_t> axes, StringRef role,
                          int64_t rank) {
    if (llvm::all_of(axes, [&](int64_t axis) {
          return axis >= 0 && axis < rank && llvm::count(axes, axis) == 1;
        }))
      return success();
    return node.error() << role << " " << formatList(axes)
                        << " must be distinct and below " << rank;
  }

  static Shape moveToEnd(ArrayRef<int64_t> axes, int64_t rank) {
    Shape order = llvm::filter_to_vector(llvm::seq(rank), [&](int64_t axis) {
      return !llvm::is_contained(axes, axis);
    });
    llvm::append_range(order, axes);
    return order;
  }

  /// The input as a matrix, whose rows each window has whole, and a column with
  /// the rows of one window after another.
  std::pair<Value, Value> locate(ArrayRef<int64_t> window, bool staysInside) {
    int64_t depth = std::ssize(shape);
    while (depth > 0 && window[depth - 1] == shape[depth - 1] &&
           !llvm::is_contained(indexedAxes, depth - 1))
      --depth;
    Shape column(1 + depth, 1), grid{countElements(batch)};
    column[0] = grid[0];
    SmallVector<Value> coordinates;
    for (int64_t axis : llvm::seq(depth)) {
      grid.push_back(window[axis]);
      coordinates.push_back(node.convert(
          node.iota(window[axis], 1 + axis, 1 + depth), elementTypeOf(starts)));
    }
    for (auto [entry, axis] : llvm::enumerate(indexedAxes)) {
      Value start = node.reshape(sliceAxis(node, starts, 1, entry, 1), column);
      if (staysInside)
        start = node.make<MinOp>(node.clamp(start, 0, INFINITY),
                                 node.like(start, shape[axis] - window[axis]));
      coordinates[axis] = node.make<AddOp>(start, coordinates[axis]);
    }
    Value rows =
        node.broadcast(flattenCoordinates(node, coordinates, shape), grid);
    if (!rows)
      return {};
    return {
        node.reshape(node.input(0), {countElements(shape.take_front(depth)),
                                     countElements(shape.drop_front(depth))}),
        node.reshape(rows, {countElements(grid), 1})};
  }

  Node &node;
  ArrayRef<int64_t> shape;
  Shape listAxes, droppedAxes, indexedAxes;
  int64_t vectorAxis;
  /// With a row for each window, of which there are as many as `batch` holds.
  Value starts;
  Shape batch;
  /// The permutation that moves the list's window axes to its end.
  Shape listOrder;
};
} // namespace

static LogicalResult buildGeneralGather(Node &node) {
  auto options = node.options<StablehloGatherOptions>();
  IndexedWindows windows(node, readList(NN_OPTION(options, offset_dims)),
                         readList(NN_OPTION(options, collapsed_slice_dims)),
                         readList(NN_OPTION(options, start_index_map)),
                         NN_OPTION(options, index_vector_dim));
  Shape sizes;
  if (failed(readList(node, "slice_sizes", NN_OPTION(options, slice_sizes),
                      rankOf(node.input(0)), 0, sizes)) ||
      failed(windows.readStarts()))
    return failure();
  return windows.gather(sizes);
}

static LogicalResult buildScatter(Node &node) {
  auto options = node.options<StablehloScatterOptions>();
  IndexedWindows windows(
      node, readList(NN_OPTION(options, update_window_dims)),
      readList(NN_OPTION(options, inserted_window_dims)),
      readList(NN_OPTION(options, scatter_dims_to_operand_dims)),
      NN_OPTION(options, index_vector_dim));
  auto kind =
      readCombiner(node, NN_OPTION(options, update_computation_subgraph_index));
  if (failed(kind) || failed(windows.readStarts()))
    return failure();
  return windows.scatter(node.input(2), *kind);
}

ArrayRef<OpEntry> getStableHloOps() {
  static const OpEntry ops[] = {
      {"DILATE", {3}, buildDilate, "", Takes::StaticShapes},
      {"REDUCE_WINDOW", {5}, buildBuiltinReduceWindow, "", Takes::StaticShapes},
      {"STABLEHLO_GATHER", {2}, buildGeneralGather, "", Takes::StaticShapes},
      {"STABLEHLO_PAD", {2}, buildInteriorPad, "", Takes::StaticShapes},
      {"STABLEHLO_REDUCE_WINDOW",
       {2},
       buildReduceWindow,
       "With a body of one op",
       Takes::StaticShapes},
      {"STABLEHLO_SCATTER",
       {3},
       buildScatter,
       "With a body of at most one op",
       Takes::StaticShapes},
  };
  return ops;
}

} // namespace nn::tflite
