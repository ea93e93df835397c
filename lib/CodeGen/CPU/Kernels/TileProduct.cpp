#include "TileProduct.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;
using enum Operand;

constexpr int64_t kProductsInBlock = 1024;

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
                                const Sums &initial, int64_t unrolled) {
  return addPasses(operands, 0, steps,
                   b.isa.multipliesByLane() ? lanes : unrolled, initial);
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
  auto present = llvm::filter_to_vector(
      llvm::seq(std::ssize(operands.pixels)),
      [&](int64_t pixel) { return operands.pixels[pixel].base; });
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
      if (multiplier.movesSigns && packed == U8)
        addWithSigns(sum, inputs[pixel], weights[vector], own, isCrowded);
      else if (operands.hasLargePairs && !multiplier.widening.empty())
        addInHalves(sum, inputs[pixel], weights[vector], isCrowded);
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
