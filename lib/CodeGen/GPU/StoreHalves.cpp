// A product that may round its input to float16 gets the same factors if the
// kernel before it does the rounding, and half as many bytes pass between them.

#include "CodeGen/Common/Linalg/Lowering.h"
#include "CodeGen/Common/Regions.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "nn/CodeGen/Kernel/Ops.h"
#include "nn/CodeGen/Passes.h"

namespace nn {
#define GEN_PASS_DEF_GPUSTOREHALVES
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;
using namespace nn::kernel;

/// Whether only such products read `tensor`. `names` gets it, its views, and
/// the arguments that stand for them.
static bool isOnlyRounded(Value tensor, SmallVectorImpl<Value> &names) {
  names.push_back(tensor);
  return llvm::all_of(tensor.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (auto reader = dyn_cast<KernelOp>(user))
      return isOnlyRounded(reader.getBody().getArgument(use.getOperandNumber()),
                           names);
    if (isa<ReshapeOp, SliceOp>(user))
      return isOnlyRounded(user->getResult(0), names);
    auto product = dyn_cast<ConvOp>(user);
    return product && &use == &product.getInputMutable() &&
           product.getMayRound() && elementTypeOf(product.getWeights()).isF16();
  });
}

static void makeHalf(Value tensor) {
  tensor.setType(typeOf(tensor).clone(Float16Type::get(tensor.getContext())));
}

/// Makes the kernel's body give float16, unless it can have no epilogue.
static bool roundResult(KernelOp kernel) {
  auto [root, epilogue] = getParts(kernel);
  if (!epilogue) {
    if (!root->hasTrait<TakesEpilogue>() && !isa<linalg::GenericOp>(root))
      return false;
    Operation *yield = &kernel.getBody().front().back();
    Value copy = LinalgBuilder(yield).map(
        typeOf(kernel), yield->getOperand(0),
        [](ValueRange elements) { return elements[0]; });
    yield->setOperand(0, copy);
    epilogue = copy.getDefiningOp<linalg::GenericOp>();
  }
  auto empty = epilogue.getOutputs().front().getDefiningOp<tensor::EmptyOp>();
  OpBuilder b(epilogue);
  Value start = b.clone(*empty)->getResult(0);
  epilogue.getOutputsMutable().assign(start);
  makeHalf(start);
  makeHalf(epilogue.getResult(0));
  epilogue.getRegionOutputArgs().front().setType(b.getF16Type());
  Operation *last = &epilogue.getBody()->back();
  b.setInsertionPoint(last);
  last->setOperand(0, arith::TruncFOp::create(b, last->getLoc(), b.getF16Type(),
                                              last->getOperand(0)));
  return true;
}

namespace {
struct GPUStoreHalves : nn::impl::GPUStoreHalvesBase<GPUStoreHalves> {
  void runOnOperation() override {
    for (RegionOp region : getRegionsOf(getOperation()))
      for (KernelOp kernel : region.getOps<KernelOp>())
        if (SmallVector<Value> names; elementTypeOf(kernel).isF32() &&
                                      isOnlyRounded(kernel, names) &&
                                      roundResult(kernel))
          llvm::for_each(names, makeHalf);
  }
};
} // namespace
