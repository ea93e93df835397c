#include "nn/Dialect/IR/State.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace nn;

namespace {
/// The arguments and results of the states that no attribute pairs up.
struct OwnStates {
  explicit OwnStates(FunctionOpInterface entry) {
    for (unsigned i : llvm::seq(entry.getNumArguments()))
      if (entry.getArgAttr(i, kInitialValueAttr) &&
          !entry.getArgAttr(i, kStateAttr))
        arguments.push_back(i);
    for (unsigned i = entry.getNumResults();
         i-- > 0 && results.size() < arguments.size();)
      if (!entry.getResultAttr(i, kStateAttr))
        results.insert(results.begin(), i);
  }

  SmallVector<unsigned> arguments, results;
};
} // namespace

StateKeys::StateKeys(FunctionOpInterface entry) {
  auto read = [](Attribute key) {
    return isa_and_present<StringAttr>(key) ? "'" + cast<StringAttr>(key).str()
                                            : "";
  };
  for (unsigned i : llvm::seq(entry.getNumArguments()))
    arguments.push_back(read(entry.getArgAttr(i, kStateAttr)));
  for (unsigned i : llvm::seq(entry.getNumResults()))
    results.push_back(read(entry.getResultAttr(i, kStateAttr)));
  OwnStates own(entry);
  for (auto [argument, result] : llvm::zip(own.arguments, own.results))
    arguments[argument] = results[result] =
        (Twine(argument) + entry.getName()).str();
}

static bool fills(Attribute data, RankedTensorType type) {
  if (!isa<DenseElementsAttr, DenseResourceElementsAttr>(data) ||
      !type.hasStaticShape() ||
      cast<ElementsAttr>(data).getType() !=
          type.clone(getStorageType(type.getElementType())))
    return false;
  auto resource = dyn_cast<DenseResourceElementsAttr>(data);
  return !resource || std::ssize(resource.getData()) == getByteSize(type);
}

static bool tiesAxes(Attribute attribute, BlockArgument state,
                     const StateKeys &keys) {
  auto triples = dyn_cast<DenseI64ArrayAttr>(attribute);
  if (!triples || triples.size() % 3 != 0)
    return false;
  auto isBelow = [](int64_t index, size_t count) {
    return static_cast<size_t>(index) < count;
  };
  for (ArrayRef<int64_t> tie = triples; !tie.empty(); tie = tie.drop_front(3))
    if (!isBelow(tie[0], rankOf(state)) ||
        !isBelow(tie[1], keys.arguments.size()) ||
        !keys.arguments[tie[1]].empty() ||
        !isBelow(tie[2], rankOf(state.getOwner()->getArgument(tie[1]))))
      return false;
  return true;
}

LogicalResult nn::verifyStates(FunctionOpInterface entry) {
  OwnStates own(entry);
  if (own.results.size() < own.arguments.size())
    return emitError(entry.getLoc()) << "the model has " << own.arguments.size()
                                     << " states, and needs a result for each";
  StateKeys keys(entry);
  for (BlockArgument argument : entry.getArguments()) {
    unsigned position = argument.getArgNumber();
    auto refuse = [&] {
      return emitError(argument.getLoc()) << "argument " << position;
    };
    if (keys.arguments[position].empty() && !own.arguments.empty() &&
        position > own.arguments.front())
      return refuse() << " is an input, so it must come before the states";
    if (Attribute initial = entry.getArgAttr(position, kInitialValueAttr);
        initial && !fills(initial, typeOf(argument)))
      return refuse() << " needs an initial value of its type, "
                      << argument.getType();
    if (Attribute ties = entry.getArgAttr(position, kTiedAxesAttr);
        ties && !tiesAxes(ties, argument, keys))
      return refuse() << " needs triples of an axis, an input and its axis in '"
                      << kTiedAxesAttr << "'";
  }
  for (auto [argument, result] : llvm::zip(own.arguments, own.results)) {
    Value state = entry.getArgument(argument);
    if (Type next = entry.getResultTypes()[result]; next != state.getType())
      return emitError(state.getLoc())
             << "argument " << argument << " is a state of type "
             << state.getType() << ", but its next value has type " << next;
  }
  return success();
}
