#include "MatrixProduct.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

/// The registers before these hold the sums.
constexpr int64_t kFirstInputs = 4, kFirstWeights = 6, kRegisters = 8;
constexpr int64_t kRowBytes = 64, kStepBytes = 4;

/// A register's shape is fixed for a whole kernel, so it must divide the depth.
static int64_t countStepsAtOnce(int64_t steps) {
  int64_t count = kRowBytes / kStepBytes;
  while (steps % count != 0)
    --count;
  return count;
}

bool MatrixProduct::suits(ConvOp op) {
  // With less, vectors are done before the sums have been through memory.
  constexpr int64_t minSteps = 8, minPixels = 8;
  return op.getWindow() &&
         countStepsAtOnce(shapeOf(op.getWeights())[5]) >= minSteps &&
         estimateSize(dimsOf(op).dropBack().product()) >= minPixels;
}

MatrixProduct::MatrixProduct(Kernel &kernel, const Multiplier &multiplier,
                             ConvOp op)
    : b(kernel.b), multiplier(multiplier), steps(shapeOf(op.getWeights())[5]),
      stepsAtOnce(countStepsAtOnce(steps)),
      sums(kernel.allocate(kTileSide * kTileSide * sizeof(float))) {
  // Palette 1, then each register's bytes in a row from byte 16, in two bytes,
  // and its rows from byte 48.
  std::string shapes(64, 0);
  shapes[0] = 1;
  for (int64_t i = 0; i < kRegisters; ++i) {
    bool holdsInputs = i >= kFirstInputs && i < kFirstWeights;
    shapes[16 + 2 * i] =
        static_cast<char>(holdsInputs ? stepsAtOnce * kStepBytes : kRowBytes);
    shapes[48 + i] =
        static_cast<char>(i >= kFirstWeights ? stepsAtOnce : kSide);
  }
  call("llvm.x86.ldtilecfg", {}, b.getData(shapes));
}

void MatrixProduct::release() { call("llvm.x86.tilerelease", {}); }

void MatrixProduct::call(StringRef intrinsic, ArrayRef<int64_t> matrices,
                         Value memory, int64_t pitchBytes) {
  auto operands = llvm::map_to_vector(matrices, [&](int64_t matrix) {
    return b.op<arith::ConstantIntOp>(matrix, 8);
  });
  if (memory)
    operands.push_back(memory);
  if (pitchBytes)
    operands.push_back(b.op<arith::ConstantIntOp>(pitchBytes, 64));
  LLVM::CallIntrinsicOp::create(b, b.getStringAttr(intrinsic), operands);
}

Value MatrixProduct::multiply(const Address &inputs, int64_t pitch,
                              int64_t pixels, ArrayRef<Address> panels) {
  Type element = getMemoryType(b, multiplier.input);
  auto forEachSum = [&](function_ref<void(int64_t, int64_t)> body) {
    for (int64_t row = 0; row * kSide < pixels; ++row)
      for (int64_t column = 0; column < std::ssize(panels); ++column)
        body(row, column);
  };
  forEachSum([&](int64_t row, int64_t column) {
    call("llvm.x86.tilezero", 2 * row + column);
  });
  b.loop(0, steps / stepsAtOnce, [&](const Index &pass) {
    Index k = pass * (stepsAtOnce * multiplier.depth);
    forEachSum([&](int64_t row, int64_t column) {
      if (column == 0)
        call("llvm.x86.tileloadd64", kFirstInputs + row,
             b.address(inputs.base, element,
                       inputs.offset + row * kSide * pitch + k),
             pitch * getElementBytes(element));
      if (row == 0)
        call("llvm.x86.tileloadd64", kFirstWeights + column,
             b.address(panels[column].base, element,
                       panels[column].offset + k * kSide),
             kRowBytes);
      call(multiplier.intrinsic,
           {2 * row + column, kFirstInputs + row, kFirstWeights + column});
    });
  });
  forEachSum([&](int64_t row, int64_t column) {
    call("llvm.x86.tilestored64", 2 * row + column,
         b.address(sums, b.getF32Type(), (row * kTileSide + column) * kSide),
         kTileSide * sizeof(float));
  });
  return sums;
}
