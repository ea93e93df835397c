#include "Survey.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "nn/Compiler/Pipeline.h"
#include "nn/Dialect/IR/Ops.h"
#include "nn/Formats/NNAPI/Graph.h"
#include "nn/Transforms/Claims.h"

using namespace mlir;
using namespace nn;

static nnapi::DeviceFacts toFacts(const DeviceOffer &offer) {
  nnapi::DeviceFacts facts{offer.name, offer.driver, offer.claims, {}, {}};
  for (const auto &[key, value] : offer.options)
    facts.options.insert(facts.options.end(), {key, value});
  for (Location refused : offer.refusals)
    refused->walk([&](Location part) {
      auto node = dyn_cast<NameLoc>(part);
      StringRef name = node ? node.getName() : StringRef();
      if (uint32_t operation = 0; !name.consumeInteger(10, operation))
        facts.refusals.push_back(operation);
      return WalkResult::advance();
    });
  return facts;
}

FailureOr<std::string> nn::survey(StringRef deviceFile, ModuleOp model,
                                  MLIRContext &context) {
  // The file names its ops.
  context.loadDialect<NNDialect>();
  PassManager pm(&context, ModuleOp::getOperationName());
  buildSimplifyPipeline(pm);
  if (model && failed(pm.run(model)))
    return failure();
  auto offers = surveyDevices(
      deviceFile, &context,
      model ? &model.lookupSymbol<func::FuncOp>(kModelFunction).front()
            : nullptr);
  if (failed(offers))
    return failure();
  return nnapi::writeSurvey(llvm::map_to_vector<0>(*offers, toFacts));
}
