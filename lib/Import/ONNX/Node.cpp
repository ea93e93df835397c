#include "Node.h"

#include "Scope.h"

#include "Import/ONNX/Ops/Utils/RunTimeAxes.h"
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

bool isAbsent(const Operand &operand) {
  return !operand.tensor && !operand.sequence && !operand.isEmptyOptional;
}

Node::Node(const GraphBuilder &builder, Scope &scope, const proto::Node &source,
           ArrayRef<Operand> operands)
    : NodeBuilder(builder, source.op_type(),
                  llvm::map_to_vector(operands, std::mem_fn(&Operand::tensor))),
      scope(scope), source(source), operands(operands) {
  for (auto [index, operand] : llvm::enumerate(operands))
    if (!isAbsent(operand))
      getReadTracker().expectInput(index, "input " + Twine(index) + ", '" +
                                              source.inputs(index) + "',");
  // ONNX leaves names that begin with two underscores to tools, for notes.
  for (const proto::Attribute &attribute : source.attributes())
    if (StringRef name = attribute.name(); !name.starts_with("__"))
      getReadTracker().expectAttribute(name, "the attribute '" + name + "'");
}

int64_t Node::getOpset() const { return source.opset(); }

Operand Node::getOperand(size_t index) const {
  if (index >= operands.size())
    return {};
  getReadTracker().markInput(index);
  return operands[index];
}

ArrayRef<Operand> Node::getOperands() const {
  getReadTracker().markAllInputs();
  return operands;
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
  if (succeeded(values) && mlir::failed(checkLength(*values, role, count)))
    return failure();
  return values;
}

FailureOr<Dim> Node::readScalar(size_t index, StringRef role) {
  FailureOr<Dims> values = readList(index, role, 1);
  if (mlir::failed(values))
    return failure();
  return values->front();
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

InFlightDiagnostic Node::refuse() {
  scope.getState().errors.hasRefusal = true;
  return error();
}

int64_t Node::getResultCount() const { return source.outputs_size(); }

bool Node::wants(size_t index) const {
  return std::cmp_less(index, source.outputs_size()) &&
         !source.outputs(index).empty();
}

LogicalResult Node::yieldOperands(ArrayRef<Operand> values) {
  operandResults.assign(values.begin(), values.end());
  return failure(hasFailed());
}

Operands Node::collectResults() {
  Operands all =
      operandResults.empty() ? Operands(getResults()) : operandResults;
  for (auto [index, result] : llvm::enumerate(all))
    if (resultFloat && result.tensor && elementTypeOf(result.tensor).isF32() &&
        !llvm::is_contained(preciseResults, index))
      result.tensor = convert(result.tensor, resultFloat);
  return all;
}

} // namespace nn::onnx
