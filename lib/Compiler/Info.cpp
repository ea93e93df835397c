#include "Info.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "nn/Compiler/Pipeline.h"
#include "nn/Dialect/IR/State.h"
#include "nn/Dialect/Utils/Quantization.h"
#include "nn/Import/Common/ImportOptions.h"
#include "nn/Support/DataTypes.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <map>

using namespace mlir;
using namespace nn;

static void printPort(raw_ostream &os, StringRef role, unsigned index,
                      StringAttr name, Value tensor) {
  std::string text = name ? name.str() : "";
  os << llvm::formatv(
      "{0,-10}{1} {2}[{3}]", llvm::formatv("{0} {1}: ", role, index).str(),
      llvm::json::Value(llvm::json::isUTF8(text) ? text
                                                 : llvm::json::fixUTF8(text)),
      getDataType(elementTypeOf(tensor)).name,
      formatInputShape(shapeOf(tensor)));
  if (std::optional<Quantization> stored = Quantization::of(tensor))
    os << llvm::format(", scale %.9g", stored->getScale()) << ", zero point "
       << stored->getZeroPoint();
  os << "\n";
}

static void printOpCounts(raw_ostream &os, func::FuncOp function) {
  std::map<StringRef, int64_t> counts;
  int64_t weightBytes = 0;
  function.walk([&](Operation *op) {
    if (auto constant = dyn_cast<ConstantOp>(op))
      weightBytes += getByteSize(constant.getType());
    else if (op != function && !op->hasTrait<OpTrait::IsTerminator>())
      ++counts[op->getName().getStringRef()];
  });
  os << "weights:  " << weightBytes << " bytes\nops:\n";
  for (auto [name, count] : counts)
    os << llvm::formatv("{0,8}  {1}\n", count, name);
}

LogicalResult nn::printInfo(ModuleOp model, raw_ostream &os) {
  PassManager pm(model->getName());
  buildSimplifyPipeline(pm);
  if (failed(pm.run(model)))
    return failure();
  auto function = model.lookupSymbol<func::FuncOp>(kModelFunction);
  if (!function || function.empty())
    return model.emitError() << "a model needs a function @" << kModelFunction;
  if (failed(verifyStates(function)))
    return failure();
  ValueRange inputs = function.getArguments();
  ValueRange outputs = function.front().getTerminator()->getOperands();
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(),
                                            function.getResultTypes()))
    if (!isGraphTensor(type))
      return function.emitError() << "a model cannot take or give a " << type;

  unsigned states = countStates(function), firstState = inputs.size() - states;
  for (auto [index, input] : llvm::enumerate(inputs.drop_back(states)))
    printPort(os, "input", index,
              function.getArgAttrOfType<StringAttr>(index, kNameAttr), input);
  for (auto [index, output] : llvm::enumerate(outputs.drop_back(states)))
    printPort(os, "output", index,
              function.getResultAttrOfType<StringAttr>(index, kNameAttr),
              output);
  for (auto [index, state] : llvm::enumerate(inputs.take_back(states)))
    printPort(
        os, "state", index,
        function.getArgAttrOfType<StringAttr>(firstState + index, kNameAttr),
        state);
  printOpCounts(os, function);
  return success();
}
