#include "SmallTargets.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace nn::cpu;

/// Indices are as wide as pointers. One that comes from 64-bit data must not
/// wrap around into its tensor.
static void narrowIndices(func::FuncOp function) {
  function.walk([](arith::IndexCastOp cast) {
    Value wide = cast.getIn();
    if (!getElementTypeOrSelf(wide).isInteger(64))
      return;
    ImplicitLocOpBuilder b(cast.getLoc(), cast);
    auto bound = [&](int64_t value) {
      return createScalarOrSplatConstant(b, b.getLoc(), wide.getType(), value);
    };
    wide = arith::MinSIOp::create(b, wide, bound(INT32_MAX));
    cast.getInMutable().assign(
        arith::MaxSIOp::create(b, wide, bound(INT32_MIN)));
  });
}

/// For Helium, LLVM 22 folds a product with a power of two into the conversion
/// beside it, and at times takes the wrong power.
static void fenceConversions(Operation *function) {
  auto fence = [](OpBuilder b, Value floats) {
    return LLVM::CallIntrinsicOp::create(
        b, floats.getLoc(), floats.getType(),
        b.getStringAttr("llvm.arithmetic.fence"), floats);
  };
  auto isOfFloats = [](Value value) {
    return isa<VectorType>(value.getType()) &&
           getElementTypeOrSelf(value).isF32();
  };
  function->walk([&](Operation *op) {
    if (isa<LLVM::FPToSIOp, LLVM::FPToUIOp>(op) &&
        isOfFloats(op->getOperand(0)))
      op->setOperand(0, fence(OpBuilder(op), op->getOperand(0)).getResult(0));
    if (isa<LLVM::SIToFPOp, LLVM::UIToFPOp>(op) &&
        isOfFloats(op->getResult(0))) {
      Operation *fenced = fence(OpBuilder(op->getNextNode()), op->getResult(0));
      op->getResult(0).replaceAllUsesExcept(fenced->getResult(0), fenced);
    }
  });
}

static bool hasDoubles(Operation *function) {
  auto isDouble = [](Type type) { return getElementTypeOrSelf(type).isF64(); };
  return function
      ->walk([&](Operation *op) {
        return llvm::any_of(op->getResultTypes(), isDouble)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// LLVM 22 cannot select these for float64 on 32-bit Arm.
static void expandExtreme(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  bool isMaximum = isa<arith::MaximumFOp>(op);
  Value x = op->getOperand(0), y = op->getOperand(1);
  auto where = [&](arith::CmpFPredicate test, Value other, Value chosen,
                   Value otherwise) -> Value {
    return arith::SelectOp::create(b, arith::CmpFOp::create(b, test, x, other),
                                   chosen, otherwise);
  };
  Value result =
      where(isMaximum ? arith::CmpFPredicate::OGT : arith::CmpFPredicate::OLT,
            y, x, y);
  // Equal values differ at most in the sign of zero, which a sum gets right.
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(x.getType()));
  auto mirror = [&](Value value) {
    return isMaximum ? value : arith::NegFOp::create(b, value);
  };
  Value ofZeros = mirror(arith::AddFOp::create(b, mirror(x), mirror(y)));
  result = where(arith::CmpFPredicate::OEQ, y,
                 where(arith::CmpFPredicate::OEQ, zero, ofZeros, x), result);
  op->replaceAllUsesWith(
      ValueRange(where(arith::CmpFPredicate::UNO, x, x, result)));
  op->erase();
}

void nn::cpu::prepareForSmallTarget(func::FuncOp function, const Isa &isa) {
  narrowIndices(function);
  if (isa.architecture != llvm::Triple::wasm32)
    function.walk([](Operation *op) {
      if (llvm::isa<arith::MaximumFOp, arith::MinimumFOp>(op) &&
          getElementTypeOrSelf(op->getResult(0)).isF64())
        expandExtreme(op);
    });
}

const Isa *nn::cpu::finishForSmallTarget(Operation *function, const Isa *isa) {
  if (isa->name != "helium")
    return isa;
  // Helium has no float64, and LLVM 22 may never finish with such vectors.
  if (hasDoubles(function))
    return findIsa("dsp");
  fenceConversions(function);
  return isa;
}
