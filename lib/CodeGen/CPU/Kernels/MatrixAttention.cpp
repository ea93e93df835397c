#include "MatrixAttention.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

/// The bfloat16 factors of a step and of a pass.
constexpr int64_t kStep = 2, kPassDepth = kMaxPassSteps * kStep;

MatrixAttention::MatrixAttention(Kernel &kernel, Head &head,
                                 const Multiplier &multiplier, int64_t capacity,
                                 int64_t width)
    : b(kernel.b), head(head), matrices(b, multiplier, kMaxPassSteps),
      width(width), keyPitch(llvm::alignTo(head.keySize, kPassDepth)),
      valuePitch(capacity),
      keys(kernel.allocate(capacity * keyPitch * sizeof(uint16_t))),
      values(kernel.allocate(llvm::alignTo(head.valueSize, kMatrixSide) *
                             valuePitch * sizeof(uint16_t))) {}

void MatrixAttention::moveTo(const Index &firstKey, const Index &size) {
  count = size;
  tiles = b.divide(count + (kTileSide - 1), kTileSide);
  copyKeys(firstKey);
  copyValues(firstKey);
}

void MatrixAttention::copyKeys(const Index &firstKey) {
  b.loop(0, count, [&](const Index &key) {
    b.forEachPiece(head.keySize, kPassDepth, [&](const Index &k, int64_t size) {
      Value row = head.load(head.keys.at(firstKey + key, k), size, kPassDepth);
      b.store(convert(b, row, Operand::F32, Operand::BF16), keys,
              key * keyPitch + k);
    });
  });
}

void MatrixAttention::copyValues(const Index &firstKey) {
  Value zeros = b.getData(std::string(head.valueSize * sizeof(float), 0));
  b.loop(0, tiles, [&](const Index &tile) {
    b.forEachPiece(
        head.valueSize, kMatrixSide, [&](const Index &k, int64_t size) {
          auto load = [&](const Index &key) {
            Address row = head.values.at(firstKey + key);
            Value source = b.op<arith::SelectOp>(
                b.isLess(key, count),
                b.address(row.base, b.getF32Type(), row.offset), zeros);
            return head.load({source, k}, size, kMatrixSide);
          };
          auto pairs =
              llvm::map_to_vector(llvm::seq(kMatrixSide), [&](int64_t i) {
                Index key = tile * kTileSide + i * kStep;
                Value both = convert(b, b.join({load(key), load(key + 1)}),
                                     Operand::F32, Operand::BF16);
                both = b.shuffle(both, both, kPassDepth, [](int64_t lane) {
                  return lane % kStep * kMatrixSide + lane / kStep;
                });
                return b.reinterpret(both, b.getF32Type());
              });
          for (auto [i, row] : llvm::enumerate(b.transpose(pairs)))
            b.store(b.reinterpret(row, b.getI16Type()), values,
                    (k + i) * valuePitch + tile * kTileSide);
        });
  });
}

void MatrixAttention::add(const MatrixProduct::Rows &inputs, Value weights,
                          const Index &pass) {
  Address first{weights, pass * kPassDepth * width};
  matrices.add(
      {inputs.first + pass * kPassDepth, inputs.pitch},
      {{{first, width * kStep}, {first + kMatrixSide * kStep, width * kStep}}});
}

// The vector units take each tile's scores while the next is multiplied.
void MatrixAttention::score(
    Value queries, Value scores,
    function_ref<void(const Index &, const Index &)> onKeys) {
  b.loop(0, tiles + 1, [&](const Index &tile) {
    Index key = tile * kTileSide;
    Value multiplies = b.isLess(tile, tiles);
    matrices.resize(count - key, width);
    b.when(multiplies, [&] {
      matrices.clear();
      b.loop(0, keyPitch / kPassDepth, [&](const Index &pass) {
        add({{keys, key * keyPitch}, keyPitch}, queries, pass);
      });
    });
    onKeys(b.max(key - kTileSide, 0), b.min(key, count));
    b.when(multiplies, [&] { matrices.store({{scores, key * width}, width}); });
  });
}

void MatrixAttention::mix(Value weights, Value sums) {
  b.loop(b.divide(count + (kStep - 1), kStep) * (width / kMatrixSide),
         tiles * (kTileSide / kStep * width / kMatrixSide),
         [&](const Index &vector) {
           b.store(head.fill(0), weights, vector * kMatrixSide);
         });
  b.loop(0, llvm::divideCeil(head.valueSize, kTileSide),
         [&](const Index &tile) {
           Index row = tile * kTileSide;
           MatrixProduct::Rows own{{sums, row * width}, width};
           matrices.resize(Index(head.valueSize) - row, width);
           matrices.load(own);
           b.loop(0, tiles, [&](const Index &pass) {
             add({{values, row * valuePitch}, valuePitch}, weights, pass);
           });
           matrices.store(own);
         });
}
