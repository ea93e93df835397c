#include "QuantizedRows.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

QuantizedRows::QuantizedRows(Kernel &kernel, int64_t capacity, int64_t depth,
                             int64_t blockSize, std::optional<int> zeroPoint)
    : kernel(kernel), b(kernel.b), depth(depth), blockSize(blockSize),
      blocks(depth / blockSize), zeroPoint(zeroPoint),
      bytes(kernel.allocate(capacity * depth)),
      scales(kernel.allocate(capacity * blocks * sizeof(float))),
      corrections(kernel.allocate(capacity * blocks * sizeof(float))),
      tag(kernel.makeTags()) {}

void QuantizedRows::moveTo(Value input, const Index &first,
                           const Index &count) {
  kernel.refill(tag, first, [&] {
    b.loop(0, count * blocks, [&](const Index &block) {
      quantize(input, first * depth + block * blockSize, block);
    });
  });
}

void QuantizedRows::quantize(Value input, const Index &source,
                             const Index &block) {
  int64_t lanes = b.isa.lanes;
  auto floats = VectorType::get(lanes, b.getF32Type());
  Value zero = b.zero(floats.clone(b.getI32Type()));
  auto reduce = [&](vector::CombiningKind kind,
                    function_ref<Value(const Index &, Value)> add) {
    Value all =
        b.unrolledLoop(blockSize / lanes, 4, {zero},
                       [&](const Index &i, const Emitter::Values &carried) {
                         return Emitter::Values{add(i * lanes, carried[0])};
                       })
            .front();
    return b.op<vector::ReductionOp>(kind, all);
  };
  // As integers, so that a NaN is the greatest, and reaches the result through
  // the scale.
  Value greatest = b.op<arith::BitcastOp>(
      b.getF32Type(),
      reduce(vector::CombiningKind::MAXSI, [&](const Index &k, Value most) {
        Value bits =
            b.reinterpret(b.load(floats, input, source + k), b.getI32Type());
        return b.op<arith::MaxSIOp>(
            most, b.op<arith::AndIOp>(bits, b.like(bits, INT32_MAX)));
      }));
  Value range = b.op<arith::ConstantOp>(b.getF32FloatAttr(INT8_MAX));
  Value scale = b.op<arith::DivFOp>(greatest, range),
        inverse = b.splat(b.op<arith::DivFOp>(range, greatest), lanes);
  // Adding it rounds, and leaves the integer in the low bits.
  Value shifter = b.like(inverse, 0x1.8p23);
  Value sum =
      reduce(vector::CombiningKind::ADD, [&](const Index &k, Value total) {
        Value steps = b.op<arith::AddFOp>(
            b.op<arith::MulFOp>(b.load(floats, input, source + k), inverse),
            shifter);
        steps = b.op<arith::SubIOp>(b.reinterpret(steps, b.getI32Type()),
                                    b.reinterpret(shifter, b.getI32Type()));
        b.store(b.op<arith::TruncIOp>(floats.clone(b.getI8Type()), steps),
                bytes, block * blockSize + k);
        return b.op<arith::AddIOp>(total, steps);
      });
  b.store(scale, scales, block);
  b.store(zeroPoint ? b.op<arith::MulIOp>(
                          sum, b.op<arith::ConstantIntOp>(-*zeroPoint, 32))
                    : b.op<arith::MulFOp>(
                          b.op<arith::SIToFPOp>(b.getF32Type(), sum), scale),
          corrections, block);
}

Value QuantizedRows::getFourBytes(const Index &row, const Index &first,
                                  int64_t step) {
  int64_t sharers = b.isa.multipliesByLane() ? b.isa.lanes : 1,
          lane = step % sharers;
  Value words =
      b.reinterpret(b.load(VectorType::get(4 * sharers, b.getI8Type()), bytes,
                           row * depth + first + 4 * (step - lane)),
                    b.getI32Type());
  return b.shuffle(words, words, b.isa.lanes, [&](int64_t) { return lane; });
}

Value QuantizedRows::getScale(const Index &row, const Index &block) {
  return b.splat(b.load(b.getF32Type(), scales, row * blocks + block),
                 b.isa.lanes);
}

Value QuantizedRows::getCorrection(const Index &row, const Index &block) {
  return b.splat(b.load(zeroPoint ? Type(b.getI32Type()) : b.getF32Type(),
                        corrections, row * blocks + block),
                 b.isa.lanes);
}
