#include "MatrixProduct.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

/// The registers before these hold the sums.
constexpr int64_t kFirstInputs = 4, kFirstWeights = 6, kRegisters = 8;
constexpr int64_t kRowBytes = 64, kStepBytes = 4;

constexpr StringLiteral kLoad = "llvm.x86.tileloadd64";

MatrixProduct::MatrixProduct(Emitter &b, const Multiplier &multiplier,
                             int64_t steps)
    : b(b), multiplier(multiplier) {
  // Palette 1, then each register's bytes in a row from byte 16, in two bytes,
  // and its rows from byte 48.
  std::string shapes(64, 0);
  shapes[0] = 1;
  for (int64_t i = 0; i < kRegisters; ++i) {
    bool holdsInputs = i >= kFirstInputs && i < kFirstWeights;
    shapes[16 + 2 * i] =
        static_cast<char>(holdsInputs ? steps * kStepBytes : kRowBytes);
    shapes[48 + i] =
        static_cast<char>(i >= kFirstWeights ? steps : kMatrixSide);
  }
  call("llvm.x86.ldtilecfg", {}, b.getData(shapes));
}

void MatrixProduct::release() { call("llvm.x86.tilerelease", {}); }

void MatrixProduct::call(StringRef intrinsic, ArrayRef<int64_t> matrices,
                         ValueRange others) {
  auto operands = llvm::map_to_vector(matrices, [&](int64_t matrix) {
    return b.op<arith::ConstantIntOp>(matrix, 8);
  });
  llvm::append_range(operands, others);
  LLVM::CallIntrinsicOp::create(b, b.getStringAttr(intrinsic), operands);
}

void MatrixProduct::move(StringRef intrinsic, int64_t matrix, Type element,
                         const Rows &rows, const Index &offset) {
  call(intrinsic, matrix,
       {b.address(rows.first.base, element, rows.first.offset + offset),
        b.op<arith::ConstantIntOp>(rows.pitch * getElementBytes(element), 64)});
}

void MatrixProduct::resize(const Index &pixels, const Index &channels) {
  isTall = b.isLess(kMatrixSide, pixels);
  isWide = b.isLess(kMatrixSide, channels);
}

void MatrixProduct::forEachSum(function_ref<void(int64_t, int64_t)> body) {
  auto takeRow = [&](int64_t row) {
    body(row, 0);
    b.when(isWide, [&] { body(row, 1); });
  };
  takeRow(0);
  b.when(isTall, [&] { takeRow(1); });
}

void MatrixProduct::clear() {
  forEachSum([&](int64_t row, int64_t column) {
    call("llvm.x86.tilezero", 2 * row + column);
  });
}

void MatrixProduct::moveSums(StringRef intrinsic, const Rows &sums) {
  forEachSum([&](int64_t row, int64_t column) {
    move(intrinsic, 2 * row + column, b.getF32Type(), sums,
         (row * sums.pitch + column) * kMatrixSide);
  });
}

void MatrixProduct::load(const Rows &sums) { moveSums(kLoad, sums); }

void MatrixProduct::store(const Rows &sums) {
  moveSums("llvm.x86.tilestored64", sums);
}

void MatrixProduct::add(const Rows &inputs,
                        const std::array<Rows, 2> &weights) {
  Type element = getMemoryType(b, multiplier.input);
  forEachSum([&](int64_t row, int64_t column) {
    if (column == 0)
      move(kLoad, kFirstInputs + row, element, inputs,
           row * kMatrixSide * inputs.pitch);
    if (row == 0)
      move(kLoad, kFirstWeights + column, element, weights[column], 0);
    call(multiplier.intrinsic,
         {2 * row + column, kFirstInputs + row, kFirstWeights + column});
  });
}
