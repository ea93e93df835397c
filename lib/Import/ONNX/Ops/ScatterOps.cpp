// Ops that write at indices.

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Indices.h"
#include "nn/Builders/Expr.h"
#include "nn/Builders/Indexing.h"
#include "nn/Builders/Numeric.h"

using namespace mlir;

namespace nn::onnx {

/// Writes updates into a tensor that has the data's shape.
using Writer = function_ref<Value(Value, Value, std::optional<Reduction>)>;

/// `read` gives what lies at each update's place.
static Value average(Expr data, Expr updates, Writer write,
                     function_ref<Value(Value)> read) {
  GraphBuilder &b = data.getBuilder();
  Type element = elementTypeOf(data);
  Type wide = isFloat(data)                   ? Type(b.getF64Type())
              : element.isUnsignedInteger(64) ? element
                                              : b.getI64Type();
  auto add = [&](Value x, Value y) {
    return data.with(write(x, y, Reduction::Sum));
  };
  Expr one = data.with(1).as(wide);
  Expr counts =
      add(one.broadcast(dimsOf(data)), one.broadcast(dimsOf(updates)));
  data = data.as(wide);
  updates = updates.as(wide);
  if (element.isFloat())
    return (add(data, updates) / counts).as(element);
  // The sum itself could overflow.
  Value shares = read(counts);
  Expr rests =
      add(floorRemainder(b, data, counts), floorRemainder(b, updates, shares));
  return (add(floorDivide(b, data, counts), floorDivide(b, updates, shares)) +
          rests / counts)
      .as(element);
}

static Value applyReduction(Node &node, Value data, Value updates, Writer write,
                            function_ref<Value(Value)> read) {
  StringRef name =
      node.getChoice("reduction", {"none", "add", "mul", "max", "min", "mean"});
  if (node.hasFailed())
    return {};
  if (name == "mean")
    return average({node, data}, {node, updates}, write, read);
  return write(data, updates,
               name == "add"   ? Reduction::Sum
               : name == "mul" ? Reduction::Product
                               : symbolizeReduction(name));
}

static Value scatter(Node &node, Value data, Value indices, Value updates,
                     int64_t axis) {
  auto write = [&](Value target, Value values, std::optional<Reduction> kind) {
    ReductionAttr combiner;
    if (kind)
      combiner = node.getAttr<ReductionAttr>(adaptToBooleans(*kind, data));
    return node.make<ScatterOp>(target, indices, values, axis, combiner);
  };
  return applyReduction(node, data, updates, write, [&](Value source) {
    return node.make<GatherOp>(source, indices, axis);
  });
}

static LogicalResult buildScatterElements(Node &node) {
  Value data = node.input(0), indices = node.input(1);
  FailureOr<int64_t> axis = node.getAxis(0, rankOf(data));
  if (failed(axis) || failed(checkFitsInside(node, indices, data, *axis)))
    return failure();
  Dims shape = dimsOf(data), reach = dimsOf(indices);
  Value updates = node.withShape(node.input(2), "the updates", reach);
  indices = resolveIndices(node, indices, shape[*axis]);
  reach[*axis] = shape[*axis];
  if (reach == shape)
    return node.yield(scatter(node, data, indices, updates, *axis));

  // The indices may cover only a corner of the data.
  SmallVector<Value> coordinates;
  for (auto [index, size] : llvm::enumerate(reach))
    coordinates.push_back(node.convert(
        std::cmp_equal(index, *axis) ? indices
                                     : node.iota(size, index, rankOf(data)),
        node.getI64Type()));
  Value offsets = flatten(node, flattenCoordinates(node, coordinates, shape));
  Value flat =
      scatter(node, flatten(node, data), offsets, flatten(node, updates), 0);
  return node.yield(node.reshape(flat, shape));
}

static LogicalResult buildScatterND(Node &node) {
  Value data = node.input(0), points = node.input(1);
  // The ranks tell how many coordinates an index has.
  if (int64_t implied =
          rankOf(points) - 1 + rankOf(data) - rankOf(node.input(2));
      rankOf(points) > 0 && !dimsOf(points).back().isStatic() && implied >= 0)
    points = node.withShape(points, "the indices",
                            dimsOf(points).dropBack().join({implied}));
  FailureOr<int64_t> depth = getPointDepth(node, points, rankOf(data));
  if (failed(depth))
    return failure();
  Dims shape = dimsOf(data);
  Value updates =
      node.withShape(node.input(2), "the updates",
                     dimsOf(points).dropBack().join(shape.dropFront(*depth)));
  points = resolvePoints(node, points, shape);
  return node.yield(applyReduction(
      node, data, updates,
      [&](Value target, Value values, std::optional<Reduction> kind) {
        return scatterPoints(node, target, points, values, kind);
      },
      [&](Value source) { return gatherPoints(node, source, points); }));
}

static LogicalResult buildTensorScatter(Node &node) {
  Value cache = node.input(0), update = node.input(1);
  int64_t rank = rankOf(cache);
  FailureOr<int64_t> axis = node.getAxis(-2, rank);
  if (failed(axis) || failed(node.checkRank(update, "the update", rank)))
    return failure();
  if (*axis == 0)
    return node.error() << "the axis must not be the batch's";
  Dim capacity = dimsOf(cache)[*axis], length = dimsOf(update)[*axis];
  node.checkRange(length, 0, capacity, "the update's length");
  bool isCircular =
      node.getChoice("mode", {"linear", "circular"}) == "circular";
  Value places =
      node.convert(node.iota(length, *axis, rank), node.getI64Type());
  if (node.input(2)) {
    Dims column(rank, 1);
    column[0] = dimsOf(cache)[0];
    Value starts =
        node.withShape(node.input(2), "the write indices", {column[0]});
    if (!isCircular)
      node.checkRange(starts, 0, capacity - length, "a write index");
    places = node.make<AddOp>(places, node.reshape(starts, column));
  }
  if (isCircular)
    places = floorRemainder(node, places, node.sizeLike(places, capacity));
  return node.yield(
      node.make<ScatterOp>(cache, places, update, *axis, ReductionAttr()));
}

ArrayRef<OpEntry> getScatterOps() {
  static const OpEntry ops[] = {
      {"Scatter", {3}, buildScatterElements},
      {"ScatterElements", {3}, buildScatterElements},
      {"ScatterND", {3}, buildScatterND},
      {"TensorScatter", {2, 3}, buildTensorScatter},
  };
  return ops;
}

} // namespace nn::onnx
