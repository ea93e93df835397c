// What each multiplier's entry becomes, for one sum.

#include "TileProduct.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;
using enum Operand;

Value TileProduct::call(StringRef intrinsic, Type result, ValueRange operands) {
  return LLVM::CallIntrinsicOp::create(b, result, b.getStringAttr(intrinsic),
                                       operands)
      .getResult(0);
}

Value TileProduct::callOnEachLane(StringRef intrinsic, ValueRange vectors) {
  Value joined = b.zero(sumType);
  for (int64_t lane = 0; lane < lanes; ++lane) {
    auto words = llvm::map_to_vector(vectors, [&](Value vector) {
      return b.op<vector::ExtractOp>(b.reinterpret(vector, b.getI32Type()),
                                     lane);
    });
    joined = b.op<vector::InsertOp>(call(intrinsic, b.getI32Type(), words),
                                    joined, lane);
  }
  return joined;
}

void TileProduct::multiplyAdd(Value &sum, Value x, Value weight,
                              bool isCrowded) {
  if (!multiplier.scalarUnpacking.empty()) {
    sum = callOnEachLane(multiplier.intrinsic, {x, weight, sum});
    return;
  }
  // The operands that the instruction could write its result over.
  SmallVector<Value> rivals;
  if (!multiplier.intrinsic.empty()) {
    Type number = getNumberType(b, multiplier.input);
    for (Value *operand : {&x, &weight}) {
      *operand = b.reinterpret(*operand, number);
      // What fmlal does not read may be anything.
      if (cast<VectorType>(operand->getType()).getNumElements() == lanes)
        *operand = b.shuffle(*operand, *operand, 2 * lanes,
                             [&](int64_t i) { return i < lanes ? i : -1; });
    }
  }
  if (multiplier.intrinsic.empty() && isInteger(multiplier.input)) {
    x = b.extend(x, b.getI32Type());
    sum = b.op<arith::AddIOp>(
        sum, b.op<arith::MulIOp>(x, b.extend(weight, b.getI32Type())));
  } else if (multiplier.intrinsic.empty() && b.isa.hasFma) {
    rivals = {x, weight};
    sum = b.op<vector::FMAOp>(x, weight, sum);
  } else if (multiplier.intrinsic.empty()) {
    rivals = {b.op<arith::MulFOp>(x, weight)};
    sum = b.op<arith::AddFOp>(sum, rivals[0]);
  } else if (multiplier.accumulates) {
    sum = call(multiplier.intrinsic, sumType, {sum, x, weight});
  } else {
    StringRef last = multiplier.intrinsic;
    if (!multiplier.widening.empty()) {
      x = call(last, VectorType::get(2 * lanes, b.getI16Type()), {x, weight});
      weight = b.like(x, 1);
      last = multiplier.widening;
    }
    Value product = call(last, sumType, {x, weight});
    sum = b.op<arith::AddIOp>(sum, product);
    // Only SSE's additions overwrite an operand.
    if (!b.isa.hasFma)
      rivals = {product};
  }
  if (isCrowded && b.isa.architecture == llvm::Triple::x86_64)
    sum = pin(sum, rivals);
}

// An input x becomes 127 - x for a negative weight, and else x - 128. What that
// adds to a sum does not depend on x.
std::pair<Value, Value> TileProduct::splitSigns(Value weights) {
  Value signs = b.op<arith::ShRSIOp>(weights, b.like(weights, 7));
  return {b.op<math::AbsIOp>(weights),
          b.op<arith::XOrIOp>(signs, b.like(signs, INT8_MIN))};
}

void TileProduct::addWithSigns(Value &sum, Value x, Value weights,
                               const Address &step, bool isCrowded) {
  // No registers are left to keep the flips in.
  Value flips =
      b.reinterpret(loadStep(step + lanes * multiplier.depth), b.getI32Type());
  multiplyAdd(sum, weights, b.op<arith::XOrIOp>(x, flips), isCrowded);
}

// One of each pair at a time cannot saturate.
void TileProduct::addInHalves(Value &sum, Value x, Value weights,
                              bool isCrowded) {
  weights = b.reinterpret(weights, b.getI16Type());
  for (int kept : {UINT8_MAX, ~UINT8_MAX})
    multiplyAdd(sum, x, b.op<arith::AndIOp>(weights, b.like(weights, kept)),
                isCrowded);
}

void TileProduct::addPairs(Value &pairs, Value x, Value weight,
                           bool isCrowded) {
  Value fresh = call(
      multiplier.intrinsic, VectorType::get(2 * lanes, b.getI16Type()),
      {b.reinterpret(x, b.getI8Type()), b.reinterpret(weight, b.getI8Type())});
  pairs = pairs ? b.op<arith::AddIOp>(pairs, fresh) : fresh;
  if (isCrowded)
    pairs = pin(pairs, {});
}

Value TileProduct::widenPairs(Value pairs) {
  return call(multiplier.widening, sumType, {pairs, b.like(pairs, 1)});
}

// LLVM loads the next step early, and writes a sum over an operand that ends
// there. Either spills a crowded tile. Empty assembly keeps the order, and
// lets the rivals live on.
Value TileProduct::pin(Value sum, ValueRange rivals) {
  SmallVector<Value> operands{sum};
  std::string constraints = b.isa.multipliesByLane() ? "=w,0" : "=v,0";
  for (Value rival : rivals) {
    operands.push_back(rival);
    constraints += ",v";
  }
  return LLVM::InlineAsmOp::create(b, sum.getType(), operands, "", constraints,
                                   /*has_side_effects=*/true,
                                   /*is_align_stack=*/false,
                                   LLVM::TailCallKind::None, nullptr, nullptr)
      .getRes();
}
