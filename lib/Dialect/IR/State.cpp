#include "nn/Dialect/IR/State.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace nn;

unsigned nn::countStates(FunctionOpInterface model) {
  return llvm::count_if(llvm::seq(model.getNumArguments()), [&](unsigned i) {
    return model.getArgAttr(i, kInitialValueAttr) != nullptr;
  });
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

LogicalResult nn::verifyStates(FunctionOpInterface model) {
  unsigned count = countStates(model);
  if (count > model.getNumResults())
    return emitError(model.getLoc()) << "the model has " << count
                                     << " states, and needs a result for each";
  for (auto [state, next] :
       llvm::zip(model.getArguments().take_back(count),
                 model.getResultTypes().take_back(count))) {
    unsigned position = state.getArgNumber();
    auto refuse = [&, loc = state.getLoc()] {
      return emitError(loc) << "argument " << position;
    };
    Attribute initial = model.getArgAttr(position, kInitialValueAttr);
    if (!initial)
      return refuse() << " is an input, so it must come before the states";
    if (!fills(initial, typeOf(state)))
      return refuse() << " needs an initial value of its type, "
                      << state.getType();
    if (next != state.getType())
      return refuse() << " is a state of type " << state.getType()
                      << ", but its next value has type " << next;
  }
  return success();
}
