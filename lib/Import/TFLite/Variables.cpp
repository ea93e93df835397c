#include "Variables.h"

#include "nn/Dialect/IR/State.h"
#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/Quantization.h"

using namespace mlir;

namespace nn::tflite {

Variables::Id Variables::find(const Key &key, StringRef name) {
  auto [entry, isNew] = ids.try_emplace(key, variables.size());
  if (isNew)
    variables.push_back({name.str()});
  return entry->second;
}

Variables::Id Variables::findTensor(const SubGraph &graph, int64_t tensor,
                                    StringRef name) {
  return find({&graph, tensor, "", ""}, name);
}

Variables::Id Variables::findResource(StringRef container, StringRef name) {
  Id id = find({nullptr, 0, container.str(), name.str()}, name);
  variables[id].resourceKey = (container + "/" + name).str();
  return id;
}

/// As in LiteRT, only int8 starts at its zero point.
static ElementsAttr makeZeros(RankedTensorType type) {
  std::vector<char> element(getElementBytes(type.getElementType()));
  std::optional<Quantization> stored = Quantization::of(type.getElementType());
  if (stored && stored->storage.isSignlessInteger(8))
    element[0] = static_cast<char>(stored->getZeroPoint());
  auto one =
      cast<DenseElementsAttr>(makeElements(type.clone(Shape()), element));
  return one.resizeSplat(type.clone(one.getElementType()));
}

/// A variable holds bytes, so its readers and writers may differ in scale.
static Value retype(GraphBuilder &b, Value value, Type element) {
  auto getPlain = [](Type type) -> Type {
    std::optional<Quantization> stored = Quantization::of(type);
    return stored ? stored->storage : type;
  };
  Type own = elementTypeOf(value), plain = getPlain(element);
  if (own == element || getPlain(own) != plain)
    return value;
  if (own != plain)
    value = b.makeAs<StorageCastOp>(plain, value);
  return element == plain ? value : b.makeAs<StorageCastOp>(element, value);
}

FailureOr<Value> Variables::read(GraphBuilder &b, Id id,
                                 RankedTensorType stored) {
  Variable &variable = variables[id];
  if (!variable.current && !variable.initial) {
    if (!stored.hasStaticShape())
      return b.emitError() << "variable '" << variable.name
                           << "' must have a static shape, not "
                           << formatList(dimsOf(stored));
    if (getByteSize(stored) > kMaxImpliedBytes)
      return b.emitError() << "variable '" << variable.name
                           << "' is too large: " << stored;
    variable.type = stored;
    variable.initial = makeZeros(stored);
  }
  if (!variable.current && !isInitializing)
    variable.current = variable.argument = body.addArgument(
        variable.type, NameLoc::get(b.getStringAttr(variable.name)));
  Value value = variable.current ? variable.current
                                 : b.constant(variable.type, variable.initial);
  if (value)
    value = retype(b, value, stored.getElementType());
  if (!value)
    return failure();
  return value;
}

/// Null unless `value` is a constant, or a tensor filled with one.
static ElementsAttr getKnownElements(Value value) {
  auto fill = value.getDefiningOp<BroadcastOp>();
  if (!fill)
    return getConstantElements(value);
  auto one = dyn_cast_if_present<SplatElementsAttr>(
      getConstantElements(fill.getInput()));
  if (!one || !typeOf(value).hasStaticShape() ||
      getByteSize(value.getType()) > kMaxImpliedBytes)
    return {};
  return one.resizeSplat(typeOf(value).clone(one.getElementType()));
}

LogicalResult Variables::write(GraphBuilder &b, Id id, Value value) {
  Variable &variable = variables[id];
  if (!isInitializing) {
    variable.current = variable.argument
                           ? retype(b, value, variable.type.getElementType())
                           : value;
    return failure(b.hasFailed());
  }
  if (variable.current)
    return b.emitError() << "variable '" << variable.name
                         << "' is used before CALL_ONCE initialises it";
  // Such as a constant's conversion to the variable's type.
  SmallVector<Value> folded;
  if (value.getDefiningOp<GraphOp>() &&
      succeeded(b.tryFold(value.getDefiningOp(), folded)) && !folded.empty())
    value = folded.front();
  ElementsAttr initial = getKnownElements(value);
  if (!initial)
    return b.emitError() << "the initial value of variable '" << variable.name
                         << "' must be a constant";
  variable.type = typeOf(value);
  variable.initial = initial;
  return success();
}

Variables::Snapshot Variables::save() const {
  return llvm::map_to_vector(variables, std::mem_fn(&Variable::current));
}

std::map<Variables::Id, RankedTensorType>
Variables::restore(Snapshot snapshot) {
  std::map<Id, RankedTensorType> written;
  snapshot.resize(variables.size());
  for (auto [id, variable, saved] : llvm::enumerate(variables, snapshot)) {
    Value before = saved ? saved : variable.argument;
    if (variable.current != before)
      written[id] = typeOf(std::exchange(variable.current, before));
  }
  return written;
}

LogicalResult Variables::addStates(func::FuncOp function, bool isShared) {
  auto hasKey = [&](const Variable &variable) {
    return isShared && !variable.resourceKey.empty();
  };
  auto carried =
      llvm::filter_to_vector(variables, [&](const Variable &variable) {
        return variable.argument && !hasKey(variable);
      });
  llvm::sort(carried, [](const Variable &a, const Variable &b) {
    return a.argument.getArgNumber() < b.argument.getArgNumber();
  });
  auto states = llvm::filter_to_vector(carried, [](const Variable &variable) {
    return variable.current != variable.argument;
  });
  auto terminator = cast<func::ReturnOp>(body.getTerminator());
  for (const Variable &state : states) {
    if (state.current.getType() != state.type)
      return emitError(state.current.getLoc())
             << "variable '" << state.name << "' begins a run as " << state.type
             << " and ends it as " << state.current.getType()
             << ", but must keep its type";
    terminator.getOperandsMutable().append(state.current);
  }

  // One that never changes is a weight.
  OpBuilder b = OpBuilder::atBlockBegin(&body);
  for (Variable &variable : carried) {
    if (variable.current != variable.argument)
      continue;
    variable.argument.replaceAllUsesWith(ConstantOp::create(
        b, variable.argument.getLoc(), variable.type, variable.initial));
    body.eraseArgument(variable.argument.getArgNumber());
  }

  auto shared = llvm::filter_to_vector(variables, hasKey);
  unsigned result = terminator.getNumOperands();
  for (const Variable &variable : shared)
    if (variable.current != variable.argument)
      terminator.getOperandsMutable().append(variable.current);
  function.setType(
      b.getFunctionType(body.getArgumentTypes(), terminator.getOperandTypes()));
  for (const Variable &variable : shared) {
    StringAttr key = b.getStringAttr(variable.resourceKey);
    if (variable.current != variable.argument)
      function.setResultAttr(result++, kStateAttr, key);
    if (variable.argument) {
      function.setArgAttr(variable.argument.getArgNumber(), kStateAttr, key);
      states.push_back(variable);
    }
  }
  for (const Variable &state : states) {
    unsigned position = state.argument.getArgNumber();
    function.setArgAttr(position, kNameAttr, b.getStringAttr(state.name));
    function.setArgAttr(position, kInitialValueAttr, state.initial);
  }
  return success();
}

} // namespace nn::tflite
