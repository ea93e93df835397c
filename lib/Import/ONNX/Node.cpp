#include "Node.h"

#include "RunTimeAxes.h"
#include "Scope.h"

#include "nn/Dialect/Utils/Constants.h"

using namespace mlir;

namespace nn::onnx {

std::optional<SmallVector<double>> readConstant(Value tensor) {
  ElementsAttr elements = tensor ? getConstantElements(tensor) : nullptr;
  if (!elements || !elementTypeOf(tensor).isIntOrFloat())
    return std::nullopt;
  Type element = elementTypeOf(tensor);
  ConstantBytes data(elements);
  int64_t width = getElementBytes(element);
  return llvm::map_to_vector(llvm::seq(elements.size()), [&](int64_t index) {
    uint64_t word = 0;
    std::memcpy(&word, &data.bytes()[index * width], width);
    APInt bits(8 * width, word);
    if (auto real = dyn_cast<FloatType>(element))
      return APFloat(real.getFloatSemantics(), bits).convertToDouble();
    return bits.roundToDouble(!element.isUnsignedInteger());
  });
}

Node::Node(const GraphBuilder &builder, Scope &scope, const proto::Node &source,
           ArrayRef<Operand> operands)
    : GraphBuilder(builder), scope(scope), source(source), operands(operands),
      inputs(llvm::map_to_vector(operands, std::mem_fn(&Operand::tensor))),
      readInputs(operands.size()), readAttributes(source.attributes_size()) {}

StringRef Node::getOpType() const { return source.op_type(); }

int64_t Node::getOpset() const { return source.opset(); }

Value Node::input(size_t index) const {
  if (index >= inputs.size())
    return {};
  readInputs.set(index);
  return inputs[index];
}

ArrayRef<Value> Node::getInputs() const {
  readInputs.set();
  return inputs;
}

Operand Node::getOperand(size_t index) const {
  if (index >= operands.size())
    return {};
  readInputs.set(index);
  return operands[index];
}

ArrayRef<Operand> Node::getOperands() const {
  readInputs.set();
  return operands;
}

LogicalResult Node::checkAllAreRead() {
  constexpr StringLiteral cause =
      "is not supported, or does not go with the rest of the node";
  for (auto [index, operand] : llvm::enumerate(operands))
    if (!readInputs[index] && !isAbsent(operand))
      return refuse() << "input " << index << ", '" << source.inputs(index)
                      << "', " << cause;
  // ONNX leaves names that begin with two underscores to tools, for notes.
  for (auto [index, attribute] : llvm::enumerate(source.attributes()))
    if (!readAttributes[index] && !attribute.name().starts_with("__"))
      return refuse() << "the attribute '" << attribute.name() << "' " << cause;
  return success();
}

DataType Node::getStoredType(size_t index) const {
  if (!input(index))
    return DataType::Undefined;
  const Operand &operand = operands[index];
  return isHeldWider(operand.narrowType)
             ? operand.narrowType
             : getDataType(elementTypeOf(operand.tensor));
}

void Node::widenHalves() {
  for (Value &value : inputs) {
    if (!value || !isFloat(value))
      continue;
    Type element = elementTypeOf(value);
    if (!resultFloat)
      resultFloat = element;
    if (element.isF16())
      value = convert(value, getF32Type());
  }
}

FailureOr<Dims> Node::readList(size_t index, StringRef role) {
  Value list = input(index);
  if (!list)
    return refuse() << role << " must be given";
  if (!elementTypeOf(list).isInteger())
    return refuse() << role << " must be integers, not "
                    << getTypeName(getStoredType(index));
  if (!typeOf(list).hasStaticShape())
    return refuse() << "the length of " << role << " must be known at compile "
                    << "time; fix it with --input-shape";
  return readDims(list);
}

FailureOr<Dims> Node::readList(size_t index, StringRef role, int64_t count) {
  if (Value list = input(index); list && !typeOf(list).hasStaticShape())
    inputs[index] = reshape(list, {count});
  if (hasFailed())
    return failure();
  FailureOr<Dims> values = readList(index, role);
  if (succeeded(values) && std::ssize(*values) != count)
    return error() << role << " " << formatList(*values) << " must have "
                   << count << (count == 1 ? " element" : " elements");
  return values;
}

FailureOr<Dim> Node::readScalar(size_t index, StringRef role) {
  FailureOr<Dims> values = readList(index, role, 1);
  if (mlir::failed(values))
    return failure();
  return values->front();
}

FailureOr<int64_t> Node::resolveAxis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank)
    return error() << "axis " << axis << " is out of range for rank " << rank;
  return axis < 0 ? axis + rank : axis;
}

FailureOr<Shape> Node::resolveAxes(ArrayRef<int64_t> axes, int64_t rank) {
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

FailureOr<Dims> Node::resolveRunTimeAxes(const Dims &axes, int64_t rank) {
  if (axes.isStatic()) {
    FailureOr<Shape> resolved = resolveAxes(axes.getStatic(), rank);
    if (mlir::failed(resolved))
      return failure();
    return Dims(*resolved);
  }
  if (std::ssize(axes) > rank)
    return error() << "there are " << axes.size() << " axes for rank " << rank;
  Dims resolved;
  for (Dim given : axes) {
    checkRange(given, -rank, rank - 1, "an axis");
    Dim axis = nameSize(*this, floorMod(given, rank));
    for (Dim earlier : resolved)
      check(sizes(getI64Type(), {}, {axis - earlier}),
            "an axis is given twice");
    resolved.push_back(axis);
  }
  if (hasFailed())
    return failure();
  return resolved;
}

InFlightDiagnostic Node::error() { return fail() << getOpType() << ": "; }

InFlightDiagnostic Node::refuse() {
  scope.getState().faults.hasRefusal = true;
  return error();
}

LogicalResult Node::checkRank(Value tensor, StringRef role, int64_t rank) {
  if (!tensor || rankOf(tensor) == rank)
    return failure(hasFailed());
  return error() << role << " must have rank " << rank << ", but its shape is "
                 << formatList(dimsOf(tensor));
}

LogicalResult Node::checkMinRank(Value tensor, StringRef role, int64_t rank) {
  if (!tensor || rankOf(tensor) >= rank)
    return failure(hasFailed());
  return error() << role << " must have at least rank " << rank
                 << ", but its shape is " << formatList(dimsOf(tensor));
}

Value Node::withShape(Value tensor, StringRef role, const Dims &shape) {
  if (hasFailed() || !tensor)
    return {};
  Dims actual = dimsOf(tensor);
  if (!llvm::equal(actual, shape, std::not_fn(isNeverEqual))) {
    error() << role << " must have shape " << formatList(shape) << ", not "
            << formatList(actual);
    return {};
  }
  for (auto [axis, size, wanted] : llvm::enumerate(actual, shape))
    if (size != wanted)
      checkRange(size, wanted, wanted,
                 "the size of axis " + Twine(axis) + " of " + role);
  return reshape(tensor, shape);
}

LogicalResult Node::checkAtLeast(ArrayRef<int64_t> values, StringRef role,
                                 int64_t least) {
  if (llvm::all_of(values, [&](int64_t value) { return value >= least; }))
    return success();
  return error() << role << " " << formatList(values) << " must be at least "
                 << least;
}

int64_t Node::getResultCount() const { return source.outputs_size(); }

bool Node::wants(size_t index) const {
  return std::cmp_less(index, source.outputs_size()) &&
         !source.outputs(index).empty();
}

LogicalResult Node::yield(ArrayRef<Value> values) {
  return yieldOperands(SmallVector<Operand, 1>(values));
}

LogicalResult Node::yieldOperands(ArrayRef<Operand> values) {
  results.assign(values.begin(), values.end());
  for (auto [index, result] : llvm::enumerate(results))
    if (resultFloat && result.tensor && elementTypeOf(result.tensor).isF32() &&
        !llvm::is_contained(preciseResults, index))
      result.tensor = convert(result.tensor, resultFloat);
  return failure(hasFailed());
}

} // namespace nn::onnx
