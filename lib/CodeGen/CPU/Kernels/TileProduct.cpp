#include "TileProduct.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;
using enum Operand;

constexpr int64_t kProductsInBlock = 1024;

static bool isInteger(Operand operand) {
  return llvm::is_contained({U8, S8, I16}, operand);
}

Operand nn::cpu::getOperand(Type element, bool isUnsigned) {
  if (element.isInteger())
    return element.isInteger(16) ? I16 : isUnsigned ? U8 : S8;
  return element.isBF16()  ? BF16
         : element.isF16() ? F16
         : element.isF32() ? F32
                           : F64;
}

Type nn::cpu::getMemoryType(Builder &b, Operand operand) {
  if (operand == F32 || operand == F64)
    return operand == F32 ? b.getF32Type() : b.getF64Type();
  return b.getIntegerType(operand == U8 || operand == S8 ? 8 : 16);
}

static Type getNumberType(Builder &b, Operand operand) {
  return operand == BF16  ? b.getBF16Type()
         : operand == F16 ? b.getF16Type()
                          : getMemoryType(b, operand);
}

Value nn::cpu::convert(Emitter &b, Value vector, Operand from, Operand to) {
  auto type = cast<VectorType>(vector.getType());
  if (from == to)
    return vector;
  if (isInteger(from))
    return b.extend(vector, getMemoryType(b, to), from == U8);
  if (from == F32)
    return b.reinterpret(
        b.op<arith::TruncFOp>(type.clone(getNumberType(b, to)), vector),
        b.getI16Type());
  if (from == F16)
    return b.op<arith::ExtFOp>(type.clone(b.getF32Type()),
                               b.reinterpret(vector, b.getF16Type()));
  vector = b.extend(vector, b.getI32Type(), /*isUnsigned=*/true);
  return b.reinterpret(b.op<arith::ShLIOp>(vector, b.like(vector, 16)),
                       b.getF32Type());
}

static VectorType getSumType(Emitter &b, Operand input) {
  if (input == F64)
    return VectorType::get(b.isa.lanes / 2, b.getF64Type());
  return VectorType::get(b.isa.lanes, isInteger(input) ? Type(b.getI32Type())
                                                       : b.getF32Type());
}

TileProduct::TileProduct(Emitter &b, const Multiplier &multiplier,
                         Operand packed, int64_t step)
    : multiplier(multiplier), sumType(getSumType(b, multiplier.input)),
      passes(llvm::divideCeil(step, multiplier.depth)), b(b), packed(packed),
      lanes(sumType.getNumElements()), step(step) {}

int64_t TileProduct::getMaxVectors() const { return b.isa.registers - 2; }

// On a core that starts two loads and two multiplies a cycle. It is also bound
// by the multiplies' latency, and the largest Arm cores by their decoders.
double TileProduct::estimateCycles(double pixels, double vectors) const {
  double sums = pixels * vectors;
  if (b.isa.multipliesByLane()) {
    double loads =
        makesSquares() ? pixels / 2 + 2 * vectors : pixels / 4 + vectors;
    return std::max({sums / 2, (sums + loads) / 3, 8.0}) +
           (pixels + vectors) / 10;
  }
  // Weights stream from further out than inputs do, so they break ties.
  double loads = pixels + 2 * vectors;
  bool isDotProduct = multiplier.accumulates && multiplier.depth > 1 &&
                      b.isa.architecture == llvm::Triple::x86_64;
  return std::max({sums / 2, loads / 2, isDotProduct ? 5.0 : 4.0}) + loads / 20;
}

int64_t TileProduct::getMaxPixels(int64_t vectors) const {
  bool isFused =
      multiplier.intrinsic.empty() ? b.isa.hasFma : multiplier.accumulates;
  // Beside the sums, one side of the tile stays in registers, the other passes
  // through one, and a product that is not fused needs one more.
  int64_t spare =
      1 + !isFused + !multiplier.widening.empty() + multiplier.movesSigns;
  auto fits = [&](int64_t pixels) {
    int64_t kept = b.isa.multipliesByLane() ? pixels / getPixelUnit() + 2
                                            : std::min(pixels, vectors);
    return pixels * vectors + kept + spare <= b.isa.registers;
  };
  int64_t pixels = kMaxTilePixels;
  while (pixels > getPixelUnit() && !fits(pixels))
    pixels -= getPixelUnit();
  return pixels;
}

Sums TileProduct::multiply(const Operands &given, Sums sums) {
  Operands operands = given;
  if (makesSquares()) {
    operands.pixels.resize(llvm::alignTo(given.pixels.size(), 2));
    sums = swapHalves(sums, given.pixels.size(), operands.pixels.size());
  }
  int64_t unit = std::max(step, multiplier.depth);
  Dim units = floorDiv(operands.depth, unit);
  int64_t known = units.getStatic();
  int64_t unrolled = b.isa.multipliesByLane() ? llvm::divideCeil(lanes, passes)
                     : passes > 1             ? 1
                     : known >= 0 && known % 3 == 0 && known < 24 ? 3
                                                                  : 2;
  auto addUnits = [&](const Index &first, Dim count, Sums sums) {
    return addPasses(operands, first, count, unrolled, std::move(sums));
  };
  sums = operands.isLong ? addInBlocks(units, std::move(sums), addUnits)
                         : addUnits(0, units, std::move(sums));
  if (int64_t rest = floorMod(operands.depth, unit).getStatic())
    addProducts(operands, units * (unit / step), rest, sums);
  return makesSquares()
             ? swapHalves(sums, operands.pixels.size(), given.pixels.size())
             : sums;
}

Sums TileProduct::multiplySteps(const Operands &operands, const Index &steps,
                                const Sums &initial) {
  return addPasses(operands, 0, steps, b.isa.multipliesByLane() ? lanes : 1,
                   initial);
}

/// `first` and `count` are in steps or in instructions, whichever are deeper.
Sums TileProduct::addPasses(const Operands &operands, const Index &first,
                            const Index &count, int64_t unrolled, Sums sums) {
  int64_t unit = std::max(step, multiplier.depth);
  Index whole = b.divide(count, unrolled);
  sums = b.loop(0, whole, sums, [&](const Index &pass, Sums sums) {
    Index k = (first + pass * unrolled) * (unit / step);
    if (operands.onPass)
      operands.onPass(k);
    addProducts(operands, k, unrolled * unit, sums);
    return sums;
  });
  Index done = whole * unrolled, rest = count - done;
  if (!rest.isConstant())
    return addPasses(operands, first + done, rest, 1, std::move(sums));
  addProducts(operands, (first + done) * (unit / step),
              rest.constant.getStatic() * unit, sums);
  return sums;
}

/// Adds `count` products, from step `k` on.
void TileProduct::addProducts(const Operands &operands, const Index &k,
                              int64_t count, Sums &sums) {
  if (b.isa.multipliesByLane())
    return addByLane(operands, k, count, sums);
  for (int64_t done = 0; done < count; done += step)
    addStep(operands, k + done / step, std::min(step, count - done), sums);
}

Sums TileProduct::addInBlocks(Dim steps, Sums totals, Steps addSteps) {
  auto addBlock = [&](const Index &first, Dim count, Sums sums) {
    Sums zeros(sums.size(), b.zero(sumType));
    for (auto [sum, part] : llvm::zip(sums, addSteps(first, count, zeros)))
      sum = b.op<arith::AddFOp>(sum, part);
    return sums;
  };
  totals = b.loop(0, floorDiv(steps, kProductsInBlock), totals,
                  [&](const Index &block, Sums sums) {
                    return addBlock(block * kProductsInBlock, kProductsInBlock,
                                    std::move(sums));
                  });
  Dim rest = floorMod(steps, kProductsInBlock);
  return addBlock(steps - rest, rest, std::move(totals));
}

static SmallVector<int64_t> findPresent(const TileProduct::Operands &operands) {
  return llvm::filter_to_vector(
      llvm::seq(std::ssize(operands.pixels)),
      [&](int64_t pixel) { return operands.pixels[pixel].base; });
}

/// `count` inputs, and then zeros. What a lane multiplies is one element.
Value TileProduct::loadInputs(const Address &first, int64_t count) {
  Value inputs =
      b.load(VectorType::get(count, getMemoryType(b, multiplier.input)),
             first.base, first.offset);
  if (multiplier.depth == 1)
    return b.reinterpret(inputs, getNumberType(b, multiplier.input));
  return b.reinterpret(b.resize(inputs, llvm::alignTo(count, multiplier.depth)),
                       b.getI32Type());
}

Value TileProduct::reorder(Value inputs) {
  return b.shuffle(
      inputs, inputs, cast<VectorType>(inputs.getType()).getNumElements(),
      [](int64_t i) { return (i & ~3) | (i & 1) << 1 | (i & 2) >> 1; });
}

Value TileProduct::loadStep(const Address &first) {
  return b.load(VectorType::get(lanes * step, getMemoryType(b, packed)),
                first.base, first.offset);
}

Value TileProduct::loadWeights(const Address &step, int64_t pass) {
  Value weights = loadStep(step);
  if (passes == 2 && (packed == BF16 || reordersInputs())) {
    // Each wide number has the place of two narrow ones.
    if (!multiplier.scalarUnpacking.empty()) {
      Value words = b.reinterpret(weights, b.getI32Type());
      // The instruction has a rotation of its own.
      if (pass == 1)
        words = b.op<LLVM::FshrOp>(words, words, b.like(words, 8));
      return b.reinterpret(callOnEachLane(multiplier.scalarUnpacking, words),
                           b.getI16Type());
    }
    int bits = getMemoryType(b, packed).getIntOrFloatBitWidth();
    Value both = b.reinterpret(weights, b.getIntegerType(2 * bits));
    if (pass == 0)
      both = b.op<arith::ShLIOp>(both, b.like(both, bits));
    if (packed != BF16)
      return b.op<arith::ShRSIOp>(both, b.like(both, bits));
    return b.reinterpret(b.op<arith::AndIOp>(both, b.like(both, -(1 << bits))),
                         b.getF32Type());
  }
  // Helium has no quick shuffle, and multiplies whole lanes.
  if (passes == 4 && b.isa.isForMicrocontrollers()) {
    Value all = b.reinterpret(weights, b.getI32Type());
    all = b.op<arith::ShLIOp>(all, b.like(all, 24 - 8 * pass));
    return b.op<arith::ShRSIOp>(all, b.like(all, 24));
  }
  if (passes > 1)
    weights = b.shuffle(weights, weights, lanes,
                        [&](int64_t lane) { return lane * passes + pass; });
  return convert(b, weights, packed, multiplier.weight);
}

/// Adds the first `count` products of step `k`.
void TileProduct::addStep(const Operands &operands, const Index &k,
                          int64_t count, Sums &sums) {
  SmallVector<int64_t> present = findPresent(operands);
  int64_t pixels = std::ssize(present), vectors = std::ssize(operands.vectors);
  for (int64_t first = 0; first < count; first += multiplier.depth) {
    Emitter::Values inputs(operands.pixels.size()), weights(vectors);
    auto add = [&](int64_t pixel, int64_t vector) {
      Address own = operands.vectors[vector] + k * operands.weightStride;
      if (!weights[vector])
        weights[vector] = loadWeights(own, first / multiplier.depth);
      if (!inputs[pixel]) {
        Value x = loadInputs(operands.pixels[pixel] +
                                 (k * step + first) * operands.inputStride,
                             std::min(count - first, multiplier.depth));
        inputs[pixel] = b.splat(b.op<vector::ExtractOp>(x, 0), lanes);
      }
      Value &sum = sums[vector * inputs.size() + pixel];
      bool isCrowded = 2 * std::ssize(sums) > b.isa.registers;
      if (multiplier.movesSigns)
        addWithSigns(sum, inputs[pixel], weights[vector], own, isCrowded);
      else
        multiplyAdd(sum, inputs[pixel], weights[vector], isCrowded);
    };
    // The shorter side is the inner loop, and so the one kept in registers.
    for (int64_t i = 0; i < pixels * vectors; ++i) {
      if (vectors <= pixels)
        add(present[i / vectors], i % vectors);
      else
        add(present[i % pixels], i / pixels);
    }
  }
}

// An input x becomes x - 128 for a weight that is not negative, and else 127 -
// x. What that adds to a sum does not depend on x.
std::pair<Value, Value> TileProduct::splitSigns(Value weights) {
  Value signs = b.op<arith::ShRSIOp>(weights, b.like(weights, 7));
  return {b.op<math::AbsIOp>(weights),
          b.op<arith::XOrIOp>(signs, b.like(signs, INT8_MIN))};
}

void TileProduct::addWithSigns(Value &sum, Value x, Value weights,
                               const Address &step, bool isCrowded) {
  if (packed == U8) {
    // No registers are left to keep the flips in.
    Value flips = b.reinterpret(loadStep(step + lanes * multiplier.depth),
                                b.getI32Type());
    return multiplyAdd(sum, weights, b.op<arith::XOrIOp>(x, flips), isCrowded);
  }
  // As they are packed, one of each pair at a time cannot saturate either.
  weights = b.reinterpret(weights, b.getI16Type());
  for (int kept : {UINT8_MAX, ~UINT8_MAX})
    multiplyAdd(sum, x, b.op<arith::AndIOp>(weights, b.like(weights, kept)),
                isCrowded);
}

/// Each pixel's operand for the instructions that share a load, from product
/// `first` of step `k` on, for each of those instructions.
SmallVector<Emitter::Values> TileProduct::loadLanes(const Operands &operands,
                                                    const Index &k,
                                                    int64_t first,
                                                    int64_t count) {
  int64_t pixels = std::ssize(operands.pixels), depth = multiplier.depth;
  bool isAcross = operands.inputStride != 1;
  count = std::min(count, isAcross || makesSquares() ? depth : lanes * depth);
  SmallVector<Emitter::Values> inputs(llvm::divideCeil(count, depth),
                                      Emitter::Values(pixels));
  Value loaded;
  for (int64_t pixel : findPresent(operands)) {
    Address own = operands.pixels[pixel] +
                  (k * step + first) * (operands.inputStride * getPixelUnit());
    if (makesSquares()) {
      if (pixel % 2 == 0)
        loaded = loadInputs(own, 2 * depth);
      inputs[0][pixel] = loaded;
      continue;
    }
    if (!isAcross || pixel % lanes == 0)
      loaded = loadInputs(
          own, isAcross ? std::min(pixels - pixel, lanes) * depth : count);
    // fmlal takes a whole register, and reads half of it.
    for (auto [i, each] : llvm::enumerate(inputs))
      each[pixel] =
          b.shuffle(loaded, loaded, multiplier.input == F16 ? 2 * lanes : lanes,
                    [&, i = i](int64_t) -> int64_t {
                      return isAcross ? pixel % lanes : i;
                    });
  }
  return inputs;
}

// The inputs stay in registers, and the weights pass through two. Each is
// loaded a turn early, for cores that run in order.
void TileProduct::addByLane(const Operands &operands, const Index &k,
                            int64_t count, Sums &sums) {
  int64_t pixels = std::ssize(operands.pixels), depth = multiplier.depth;
  int64_t unit = getPixelUnit(), columns = std::ssize(operands.vectors) * unit;
  int64_t turns = llvm::divideCeil(count, depth) * columns;
  auto loadColumn = [&](int64_t turn) {
    int64_t first = turn / columns * depth;
    Address own = operands.vectors[turn % columns / unit] +
                  (k + first / step) * operands.weightStride;
    return makesSquares()
               ? loadSquare(own, operands.weightStride,
                            llvm::divideCeil(count - first, step), turn % 2)
               : loadWeights(own, first / depth % passes);
  };
  SmallVector<Emitter::Values> inputs;
  Value next;
  for (int64_t turn = 0; turn < turns; ++turn) {
    int64_t column = turn % columns, first = turn / columns * depth;
    if (inputs.empty())
      inputs = loadLanes(operands, k, first, count - first);
    Value weights = turn ? next : loadColumn(0);
    if (turn + 1 < turns)
      next = loadColumn(turn + 1);
    Value *last = nullptr;
    for (int64_t pixel = 0; pixel < pixels; pixel += unit) {
      if (!inputs[0][pixel])
        continue;
      last = &sums[column / unit * pixels + pixel + column % unit];
      // Only the last operand can be a lane.
      if (makesSquares())
        multiplyAdd(*last, inputs[0][pixel], weights, /*isCrowded=*/false);
      else
        multiplyAdd(*last, weights, inputs[0][pixel], /*isCrowded=*/false);
    }
    if (last && 2 * std::ssize(sums) > b.isa.registers)
      *last = pin(*last, {});
    if (column == columns - 1)
      inputs.erase(inputs.begin());
  }
}

/// Turns each two pixels' sums into two squares, or back. The tile has `from`
/// pixels before and `to` after.
Sums TileProduct::swapHalves(const Sums &sums, int64_t from, int64_t to) {
  Sums swapped;
  for (int64_t first = 0; first < std::ssize(sums); first += from)
    for (int64_t pixel = 0; pixel < to; ++pixel)
      swapped.push_back(b.shuffle(
          sums[first + pixel / 2 * 2],
          sums[first + std::min(pixel | 1, from - 1)], 4, [&](int64_t lane) {
            return lane / 2 * 4 + pixel % 2 * 2 + lane % 2;
          }));
  return swapped;
}

Value TileProduct::loadSquare(const Address &first, Dim stride, int64_t count,
                              int64_t half) {
  if (step == multiplier.depth)
    return b.load(sumType.clone(b.getI32Type()),
                  b.address(first.base, getMemoryType(b, packed), first.offset),
                  half * lanes);
  Value weights = b.reinterpret(loadStep(first), b.getI32Type());
  Value second = count > 1
                     ? b.reinterpret(loadStep(first + stride), b.getI32Type())
                     : b.zero(weights.getType());
  return b.shuffle(weights, second, lanes,
                   [&](int64_t i) { return i % 2 * lanes + half * 2 + i / 2; });
}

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
