#include "NodeBuilder.h"

#include "nn/Builders/Shapes.h"

using namespace mlir;

namespace nn {

NodeBuilder::NodeBuilder(const GraphBuilder &builder, std::string opName,
                         ArrayRef<Value> inputs)
    : GraphBuilder(builder), inputs(inputs), opName(std::move(opName)),
      reads(inputs.size()) {}

Value NodeBuilder::input(size_t index) const {
  if (index >= inputs.size())
    return {};
  reads.markInput(index);
  return inputs[index];
}

ArrayRef<Value> NodeBuilder::getInputs() const {
  reads.markAllInputs();
  return inputs;
}

LogicalResult NodeBuilder::checkAllRead() {
  if (std::optional<std::string> unread = reads.findUnread())
    return error()
           << *unread
           << " is not supported, or does not go with the rest of the node";
  return success();
}

FailureOr<int64_t> NodeBuilder::resolveAxis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank)
    return error() << "axis " << axis << " is out of range for rank " << rank;
  return axis < 0 ? axis + rank : axis;
}

FailureOr<Shape> NodeBuilder::resolveAxes(ArrayRef<int64_t> axes,
                                          int64_t rank) {
  Shape resolved;
  for (int64_t given : axes) {
    FailureOr<int64_t> axis = resolveAxis(given, rank);
    if (mlir::failed(axis))
      return failure();
    if (llvm::is_contained(resolved, *axis))
      return error() << "the axes " << formatList(axes) << " name axis "
                     << *axis << " twice";
    resolved.push_back(*axis);
  }
  return resolved;
}

FailureOr<Shape> NodeBuilder::resolveAxisSet(ArrayRef<int64_t> axes,
                                             int64_t rank) {
  Shape resolved;
  for (int64_t given : axes) {
    FailureOr<int64_t> axis = resolveAxis(given, rank);
    if (mlir::failed(axis))
      return failure();
    resolved.push_back(*axis);
  }
  llvm::sort(resolved);
  resolved.erase(llvm::unique(resolved), resolved.end());
  return resolved;
}

InFlightDiagnostic NodeBuilder::error() {
  return fail() << (opName.empty() ? "" : opName + ": ");
}

LogicalResult NodeBuilder::checkRank(Value tensor, StringRef role,
                                     int64_t rank) {
  if (!tensor || rankOf(tensor) == rank)
    return failure(hasFailed());
  return error() << role << " must have rank " << rank << ", but its shape is "
                 << formatList(dimsOf(tensor));
}

LogicalResult NodeBuilder::checkMinRank(Value tensor, StringRef role,
                                        int64_t rank) {
  if (!tensor || rankOf(tensor) >= rank)
    return failure(hasFailed());
  return error() << role << " must have at least rank " << rank
                 << ", but its shape is " << formatList(dimsOf(tensor));
}

LogicalResult NodeBuilder::checkLength(const Dims &values, StringRef role,
                                       int64_t count) {
  if (std::ssize(values) == count)
    return success();
  return error() << role << " " << formatList(values) << " must have " << count
                 << (count == 1 ? " element" : " elements");
}

LogicalResult NodeBuilder::checkAtLeast(ArrayRef<int64_t> values,
                                        StringRef role, int64_t least) {
  if (llvm::all_of(values, [&](int64_t value) { return value >= least; }))
    return success();
  return error() << role << " " << formatList(values) << " must be at least "
                 << least;
}

LogicalResult NodeBuilder::checkSizes(Value tensor, const Twine &role,
                                      const Dims &shape) {
  if (hasFailed() || !tensor)
    return failure();
  Dims actual = dimsOf(tensor);
  if (!llvm::equal(actual, shape, std::not_fn(isNeverEqual)))
    return error() << role << " must have shape " << formatList(shape)
                   << ", not " << formatList(actual);
  for (auto [axis, size, wanted] : llvm::enumerate(actual, shape))
    if (size != wanted)
      checkRange(size, wanted, wanted,
                 "the size of axis " + Twine(axis) + " of " + role);
  return success();
}

Value NodeBuilder::withShape(Value tensor, const Twine &role,
                             const Dims &shape) {
  return succeeded(checkSizes(tensor, role, shape)) ? reshape(tensor, shape)
                                                    : Value();
}

Value NodeBuilder::refineShape(Value tensor, const Twine &role,
                               const Dims &shape) {
  if (mlir::failed(checkSizes(tensor, role, shape)))
    return {};
  Dims refined = dimsOf(tensor);
  for (auto [size, wanted] : llvm::zip(refined, shape))
    if (!size.isStatic())
      size = wanted;
  return reshape(tensor, refined);
}

Dim NodeBuilder::divide(Dim size, Dim divisor, StringRef role) {
  Dim rest = floorMod(size, divisor);
  if (!hasFailed() && isNeverEqual(rest, 0))
    error() << role << ", " << size.str() << ", cannot be divided by "
            << divisor.str();
  checkRange(rest, 0, 0, "the remainder of " + role + " by " + divisor.str());
  return floorDiv(size, divisor);
}

LogicalResult NodeBuilder::yield(ArrayRef<Value> values) {
  results = llvm::to_vector(values);
  return failure(hasFailed());
}

FailureOr<SmallVector<Value>>
NodeBuilder::buildCustomOp(StringRef name, StringRef options,
                           ArrayRef<Value> operands, TypeRange types) {
  SmallVector<Value> given;
  Shape omitted;
  for (auto [index, value] : llvm::enumerate(operands)) {
    if (value)
      given.push_back(value);
    else
      omitted.push_back(index);
  }
  auto op = CustomOp::create(*this, types, name, options, given, omitted);
  if (mlir::failed(op.verify()))
    return failure();
  return SmallVector<Value>(op.getResults());
}

} // namespace nn
