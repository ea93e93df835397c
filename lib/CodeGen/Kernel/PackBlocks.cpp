#include "Tables.h"
#include "Window.h"

#include "nn/CodeGen/Kernel/Ops.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/Utils/BlockWeights.h"
#include "nn/Dialect/Utils/HalfWeights.h"
#include "nn/Dialect/Utils/WeightCollector.h"

namespace nn {
#define GEN_PASS_DEF_PACKBLOCKS
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;
using namespace nn::kernel;

/// Where code `k` of a word lies in it.
static int64_t getShift(int64_t k, int64_t bits) {
  return k % 4 * 8 + k / 4 * bits;
}

/// [rows, columns] as [panels, columns, 16], with rows of zeros at the end.
template <typename T>
static ElementsAttr makePanels(ElementsAttr matrix, Type element,
                               function_ref<T(T)> convert) {
  ConstantBytes data(matrix);
  int64_t rows = matrix.getShapedType().getDimSize(0),
          columns = data.bytes().size() / sizeof(T) / rows;
  int64_t panels = llvm::alignTo(rows, 2 * kPanelWidth) / kPanelWidth;
  return makeElements(
      RankedTensorType::get({panels, columns, kPanelWidth}, element),
      [&](MutableArrayRef<char> bytes) {
        for (int64_t row = 0; row < rows; ++row) {
          for (int64_t column = 0; column < columns; ++column) {
            T value = convert(data.at<T>(row * columns + column));
            std::memcpy(
                &bytes[((row / kPanelWidth * columns + column) * kPanelWidth +
                        row % kPanelWidth) *
                       sizeof value],
                &value, sizeof value);
          }
        }
      });
}

static ElementsAttr packCodes(BlockConstantOp op) {
  int64_t bits = op.getBits(), perByte = 8 / bits;
  // What each byte of the file's word gives to the packed one.
  std::array<std::array<uint32_t, 256>, 4> parts{};
  for (auto [place, part] : llvm::enumerate(parts))
    for (auto [byte, spread] : llvm::enumerate(part))
      for (int64_t i = 0; i < perByte; ++i)
        spread |= (byte >> (i * bits) & ((1U << bits) - 1))
                  << getShift(place * perByte + i, bits);
  return makePanels<uint32_t>(
      op.getCodes(), IntegerType::get(op.getContext(), 32), [&](uint32_t word) {
        return parts[0][word & 255] | parts[1][word >> 8 & 255] |
               parts[2][word >> 16 & 255] | parts[3][word >> 24];
      });
}

namespace {
/// Rewrites one use of a block constant.
class BlockUse {
public:
  /// By the constant's own data.
  using Packings = DenseMap<Attribute, ElementsAttr>;

  BlockUse(BlockConstantOp weights, Operation *user, Packings &packings)
      : b(user), weights(weights) {
    auto get = [&](ElementsAttr data, Type element, auto pack) {
      ElementsAttr &packed = packings[data];
      packed = packed ? packed : pack(data, element);
      return b.constant(cast<RankedTensorType>(packed.getType()).clone(element),
                        packed);
    };
    codes = get(weights.getCodes(), b.getI32Type(),
                [&](auto, auto) { return packCodes(weights); });
    scales = get(weights.getScales(), b.getF32Type(),
                 [](ElementsAttr data, Type element) {
                   return makePanels<uint32_t>(data, element, std::identity());
                 });
    if (std::optional<ElementsAttr> zeros = weights.getZeroPoints())
      zeroPoints =
          get(*zeros, b.getIntegerType(8, /*isSigned=*/false),
              [](ElementsAttr data, Type element) {
                return makePanels<uint8_t>(data, element, std::identity());
              });
  }

  Value lower(MatMulOp op) {
    Dims shape = dimsOf(op), padded = shape;
    padded.back() = shapeOf(codes)[0] * kPanelWidth;
    Value input =
        b.padWithZeros(b.reshape(op.getLhs(), {shape.dropBack().product(),
                                               weights.getDepth()}),
                       {0, 0}, {0, getPaddedDepth() - weights.getDepth()});
    Value bias = op.getBias() ? b.padWithZeros(op.getBias(), {0},
                                               {padded.back() - shape.back()})
                              : Value();
    if (b.hasFailed())
      return {};
    Value product = BlockProductOp::create(
        b, getTensorType(padded, b.getF32Type()), input, codes,
        narrowExactly(b, scales), zeroPoints, bias, weights.getBits(),
        weights.getAllowRounding());
    return b.activate(b.slice(product, Dims(shape.size(), 0), shape),
                      op.getActivation());
  }

  Value lower(GatherOp op) {
    Dim count = dimsOf(op).end()[-2];
    int64_t bits = weights.getBits();
    // Any row outside the matrix reads a scale of zero.
    auto read = [&](Value table) {
      return b.reshape(gatherFromPanels(b, table, op.getIndices()),
                       {count, shapeOf(table)[1], 1});
    };
    Shape shifts = llvm::map_to_vector(
        llvm::seq(32 / bits), [&](int64_t k) { return getShift(k, bits); });
    Value values = b.make<ShiftRightOp>(
        read(codes), b.integers(b.getI32Type(), 32 / bits, shifts));
    if (b.hasFailed())
      return {};
    values = b.reshape(
        b.convert(b.make<AndOp>(values, b.like(values, (1 << bits) - 1)),
                  b.getF32Type()),
        {count, weights.countBlocks(),
         static_cast<int64_t>(weights.getBlockSize())});
    values = b.make<SubOp>(
        values, zeroPoints ? b.convert(read(zeroPoints), b.getF32Type())
                           : b.scalar(static_cast<float>(1 << (bits - 1))));
    values = b.reshape(b.make<MulOp>(values, read(scales)),
                       {count, getPaddedDepth()});
    return b.reshape(b.slice(values, {0, 0}, dimsOf(op).takeBack(2)),
                     dimsOf(op));
  }

private:
  int64_t getPaddedDepth() {
    return weights.countBlocks() * weights.getBlockSize();
  }

  GraphBuilder b;
  BlockConstantOp weights;
  Value codes, scales, zeroPoints;
};

struct PackBlocks : nn::impl::PackBlocksBase<PackBlocks> {
  using Base::Base;

  /// False if a rewrite failed.
  bool packFor(BlockConstantOp weights, Operation *user,
               BlockUse::Packings &packings) {
    auto product = dyn_cast<MatMulOp>(user);
    auto gather = dyn_cast<GatherOp>(user);
    Value result;
    if (product && hasKernel && product.getRhs() == weights &&
        product.getTransposeRhs() != weights.getIsTransposed() &&
        elementTypeOf(product.getLhs()).isF32() &&
        elementTypeOf(product).isF32() &&
        (!product.getBias() || elementTypeOf(product.getBias()).isF32()))
      result = BlockUse(weights, user, packings).lower(product);
    else if (gather && hasKernel && !weights.getIsTransposed() &&
             readsRows(gather) &&
             dimsOf(gather.getInput()).takeBack(2) == dimsOf(weights) &&
             elementTypeOf(gather).isF32())
      result = BlockUse(weights, user, packings).lower(gather);
    else
      return true;
    if (!result)
      return false;
    user->getResult(0).replaceAllUsesWith(result);
    user->erase();
    return true;
  }

  void runOnOperation() override {
    SmallVector<BlockConstantOp> all;
    getOperation().walk([&](BlockConstantOp op) {
      if (!op->use_empty())
        all.push_back(op);
    });
    WeightCollector collector(getOperation());
    for (BlockConstantOp weights : all) {
      collector.beforeRewriting(weights);
      BlockUse::Packings packings;
      SetVector<Operation *> users(llvm::from_range, weights->getUsers());
      auto reshapes = llvm::filter_to_vector(users, llvm::IsaPred<ReshapeOp>);
      for (Operation *reshape : reshapes)
        users.insert_range(reshape->getUsers());
      for (Operation *user : users)
        if (!packFor(weights, user, packings))
          return signalPassFailure();
      for (Operation *reshape : reshapes)
        if (reshape->use_empty())
          reshape->erase();
      if (!weights->use_empty())
        weights.replaceAllUsesWith(GraphBuilder(weights).constant(
            weights.getType(), unpackBlocks(weights)));
      weights.erase();
    }
    if (!all.empty())
      collector.collect();
  }
};
} // namespace
