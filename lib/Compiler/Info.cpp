#include "Info.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "nn/Dialect/IR/State.h"
#include "nn/Dialect/Utils/Quantization.h"
#include "nn/Import/Common/ImportOptions.h"
#include "nn/Support/DataTypes.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include "nn/Dialect/IR/Entries.h"
#include "nn/Support/Diagnostics.h"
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
    else if (auto packed = dyn_cast<BlockConstantOp>(op))
      weightBytes += getByteSize(packed.getCodes().getType()) +
                     getByteSize(packed.getScales().getType());
    else if (op != function && !op->hasTrait<OpTrait::IsTerminator>())
      ++counts[op->getName().getStringRef()];
  });
  os << "weights:  " << weightBytes << " bytes\nops:\n";
  for (auto [name, count] : counts)
    os << llvm::formatv("{0,8}  {1}\n", count, name);
}

static LogicalResult printEntry(raw_ostream &os, func::FuncOp function) {
  if (failed(verifyStates(function)))
    return failure();
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(),
                                            function.getResultTypes()))
    if (!isGraphTensor(type))
      return function.emitError() << "a model cannot take or give a " << type;

  StateKeys keys(function);
  auto printArguments = [&](StringRef role, bool areStates) {
    unsigned count = 0;
    for (auto [index, key] : llvm::enumerate(keys.arguments))
      if (key.empty() != areStates)
        printPort(os, role, count++,
                  function.getArgAttrOfType<StringAttr>(index, kNameAttr),
                  function.getArgument(index));
  };
  printArguments("input", false);
  for (unsigned count = 0; auto [index, key] : llvm::enumerate(keys.results))
    if (key.empty())
      printPort(os, "output", count++,
                function.getResultAttrOfType<StringAttr>(index, kNameAttr),
                function.front().back().getOperand(index));
  printArguments("state", true);
  printOpCounts(os, function);
  return success();
}

LogicalResult nn::printInfo(ModuleOp model, const PortOptions &ports,
                            raw_ostream &os) {
  PassManager pm(model->getName());
  buildSimplifyPipeline(pm, ports);
  if (failed(pm.run(model)))
    return failure();
  auto entries = findEntries<func::FuncOp>(model);
  if (entries.empty() ||
      llvm::any_of(entries, [](func::FuncOp entry) { return entry.empty(); }))
    return model.emitError() << "a model needs a function @" << kModelFunction;
  for (func::FuncOp entry : entries) {
    if (entries.size() > 1)
      os << "entry:    " << toOneLine(getEntryName(entry).str()) << "\n";
    if (failed(printEntry(os, entry)))
      return failure();
  }
  return success();
}
