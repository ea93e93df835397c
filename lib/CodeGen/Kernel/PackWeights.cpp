#include "Bytes.h"
#include "Packing.h"
#include "Tables.h"
#include "Window.h"
#include "Winograd.h"

#include "nn/CodeGen/Kernel/Ops.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/GraphBuilder.h"
#include "nn/Dialect/Utils/HalfWeights.h"
#include "nn/Dialect/Utils/WeightCollector.h"
#include "llvm/ADT/TypeSwitch.h"

namespace nn {
#define GEN_PASS_DEF_PACKWEIGHTS
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;
using namespace nn::kernel;

/// Each tile that reaches into the padding has code of its own, so padding of
/// more output pixels than this is written out in memory.
constexpr int64_t kMaxSkippedPixels = 24;

namespace {
struct Window {
  Value input;
  Shape strides{1, 1}, dilations{1, 1}, padding{0, 0, 0, 0};
};

/// Neighbouring phases of a transposed convolution that have as many taps.
struct Phases {
  int64_t first, count, taps, missingTaps;
};

/// By the matrix, whether it is transposed, whether it multiplies bytes, and
/// the product's block. The steps of a recurrent layer all use one.
using PackedMatrices =
    DenseMap<std::tuple<Value, int, int, Block *>, PackedWeights>;

struct Settings {
  bool usesWinograd, signedBytes, narrowsWeights;
  /// What factors may be rounded to, if to anything.
  FloatType precision;
};

/// Each `lower` gives the op's result before its activation.
class Packer {
public:
  Packer(Operation *op, PackedMatrices &packed, const Settings &settings)
      : b(op), packed(packed), settings(settings),
        element(elementTypeOf(op->getResult(0))), input(op->getOperand(0)),
        weights(op->getOperand(1)) {
    if (element.isInteger() && getConstantElements(weights))
      findBytes(op);
  }

  Value lower(Conv2DOp op) {
    return convolve({input, Shape(op.getStrides()), Shape(op.getDilations()),
                     Shape(op.getPadding())},
                    weights, op.getBias());
  }

  Value lower(DepthwiseConv2DOp op) {
    Dims shape = dimsOf(op.getInput());
    Dim multiplier = floorDiv(dimsOf(op).back(), shape[3]);
    Value repeated = b.broadcast(b.reshape(input, shape.join({1})),
                                 shape.join({multiplier}));
    shape[3] *= multiplier;
    Window window{b.reshape(repeated, shape), Shape(op.getStrides()),
                  Shape(op.getDilations()), Shape(op.getPadding())};
    Value filter = weights;
    turnColumn(window, filter);
    return create<DepthwiseOp>(
        op.getType(), window,
        {.values = filter, .sums = bytes ? sumTaps(filter) : nullptr},
        op.getBias());
  }

  Value lower(MatMulOp op) {
    Dims shape = dimsOf(op), batch = shape.dropBack(2),
         rhs = dimsOf(op.getRhs());
    Dim depth = rhs.end()[op.getTransposeRhs() ? -1 : -2];
    Dim columns = rhs.end()[op.getTransposeRhs() ? -2 : -1];
    if (depth == 0)
      return op.getBias() ? b.broadcast(op.getBias(), shape)
                          : zeros(op.getType());
    bool isShared = rhs.dropBack(2).product() == 1;
    Dim images = isShared ? 1 : batch.product();
    Dim rows = shape.end()[-2] * (isShared ? batch.product() : 1);

    auto expand = [&](Value matrices) {
      return isShared ? matrices
                      : b.broadcast(matrices,
                                    batch.join(dimsOf(matrices).takeBack(2)));
    };
    PackedWeights unshared;
    PackedWeights &matrix = isShared
                                ? packed[{op.getRhs(), op.getTransposeRhs(),
                                          bool(bytes), op->getBlock()}]
                                : unshared;
    if (!matrix.values)
      matrix = pack({b.reshape(expand(weights),
                               op.getTransposeRhs()
                                   ? Dims{images, 1, columns, 1, 1, depth}
                                   : Dims{images, 1, 1, 1, depth, columns}),
                     /*channelsAreLast=*/!op.getTransposeRhs()});
    if (!matrix.values)
      return {};

    // The kernel has code only for a last panel or step whose size is static.
    Dims layout = dimsOf(matrix.values), padded = shape;
    Value lhs = b.reshape(expand(input), {images, 1, rows, depth});
    if (!depth.isStatic())
      lhs = b.padWithZeros(lhs, Dims(4, 0),
                           {0, 0, 0, layout[5] * layout[7] - depth});
    padded.back() = columns.isStatic() ? columns : layout[2] * layout[6];
    Value bias = op.getBias();
    if (bias)
      bias = b.padWithZeros(bias, {0}, {padded.back() - columns});
    Value product =
        create<ConvOp>(getTensorType(padded, element), {lhs}, matrix, bias);
    return b.slice(product, Dims(shape.size(), 0), shape);
  }

  // Output pixels that are equal modulo the strides use the same taps. So one
  // plain convolution computes such phases as channels, with no multiplication
  // by inserted zeros, and a transpose interleaves the phases.
  Value lower(TransposeConv2DOp op) {
    ArrayRef<int64_t> strides = op.getStrides(),
                      filter = shapeOf(op.getFilter());
    Dims result = dimsOf(op), image = dimsOf(op.getInput());
    Window window{input};
    Shape cropped(4, 0);
    std::array<SmallVector<Phases, 2>, 2> phases;
    for (int axis : {0, 1}) {
      int64_t stride = strides[axis], cut = op.getPadding()[2 * axis];
      int64_t taps = llvm::divideCeil(filter[1 + axis], stride);
      int64_t first = std::min(llvm::divideFloorSigned(cut, stride), taps - 1);
      // How many pixels of each phase lie past the input's last.
      int64_t beyond = llvm::divideCeilSigned(
          filter[1 + axis] - stride - op.getPadding()[2 * axis + 1], stride);
      window.padding[2 * axis] = taps - 1 - first;
      window.padding[2 * axis + 1] = std::max<int64_t>(beyond, 0);
      cropped[1 + axis] = cut - first * stride;
      image[1 + axis] += window.padding[2 * axis + 1] - first;
      // A tap of zero for the others would spread a NaN to them.
      int64_t longer = filter[1 + axis] - (taps - 1) * stride;
      phases[axis].push_back({0, longer, taps, 0});
      if (longer < stride)
        phases[axis].push_back({longer, stride - longer, taps - 1, 1});
    }

    auto joinColumns = [&](const Phases &rows) {
      return b.concat(llvm::map_to_vector(
                          phases[1],
                          [&](const Phases &columns) {
                            return convolvePhases(
                                op, window, {rows, columns},
                                image.dropBack().join(
                                    {rows.count, columns.count, filter[0]}));
                          }),
                      4);
    };
    Value all =
        b.transpose(b.concat(llvm::map_to_vector(phases[0], joinColumns), 3),
                    {0, 1, 3, 2, 4, 5});
    all = b.reshape(all, {image[0], image[1] * strides[0],
                          image[2] * strides[1], filter[0]});
    return b.slice(all, cropped, result);
  }

  Value zeros(RankedTensorType type) {
    std::vector<char> zero(getElementBytes(element));
    return b.broadcast(b.constant(getTensorType({}, element), zero),
                       dimsOf(type));
  }

  GraphBuilder b;

private:
  /// Makes the factors bytes, if they can be.
  void findBytes(Operation *op) {
    if (isa<MatMulOp>(op) && (dimsOf(weights).dropBack(2).product() != 1 ||
                              !dimsOf(input).back().isStatic()))
      return;
    auto shifted = ShiftedBytes::find(b, input, settings.signedBytes);
    if (!shifted)
      return;
    if (!isa<DepthwiseConv2DOp>(op)) {
      std::optional<ByteWeights> narrow = ByteWeights::find(b, weights);
      if (!narrow)
        return;
      weights = narrow->values;
      weightOffset = narrow->offset;
    }
    input = shifted->bytes;
    bytes = shifted;
  }

  Value sumTaps(Value filter) {
    return b.reshape(b.make<ReduceOp>(b.convert(filter, element),
                                      Reduction::Sum, Shape{1, 2}),
                     dimsOf(filter).takeBack(1));
  }

  Value convolvePhases(TransposeConv2DOp op, Window window,
                       const std::array<Phases, 2> &phases, const Dims &shape) {
    auto [rows, columns] = phases;
    Value bias = op.getBias();
    if (rows.taps == 0 || columns.taps == 0)
      return bias ? b.broadcast(bias, shape)
                  : zeros(getTensorType(shape, element));
    ArrayRef<int64_t> strides = op.getStrides(),
                      whole = shapeOf(op.getFilter());
    Shape split{whole[0], 0, strides[0], 0, strides[1], whole[3]}, extra(4, 0),
        skipped(4, 0);
    for (int axis : {0, 1}) {
      split[1 + 2 * axis] = phases[axis].taps + phases[axis].missingTaps;
      extra[1 + axis] = split[1 + 2 * axis] * strides[axis] - whole[1 + axis];
      int64_t &before = window.padding[2 * axis];
      before -= phases[axis].missingTaps;
      if (before < 0)
        skipped[1 + axis] = -std::exchange(before, 0);
    }
    Dims kept = dimsOf(window.input);
    for (auto [size, amount] : llvm::zip(kept, skipped))
      size -= amount;
    window.input = b.slice(window.input, skipped, kept);

    Value filter = b.slice(
        b.reshape(b.padWithZeros(weights, Shape(4, 0), extra), split),
        {0, rows.taps - 1, rows.first, columns.taps - 1, columns.first, 0},
        {whole[0], rows.taps, rows.count, columns.taps, columns.count,
         whole[3]},
        {1, -1, 1, -1, 1, 1});
    Dim channels = shape.takeBack(3).product();
    filter = b.reshape(b.transpose(filter, {2, 4, 0, 1, 3, 5}),
                       {channels, rows.taps, columns.taps, whole[3]});
    if (bias)
      bias = b.reshape(b.broadcast(bias, shape.takeBack(3)), {channels});
    return b.hasFailed() ? Value()
                         : b.reshape(convolve(window, filter, bias), shape);
  }

  Value convolve(Window window, Value filter, Value bias) {
    Dims image = dimsOf(window.input), shape = dimsOf(filter);
    Dims result{image[0], getAxis(window, 0, filter).getOutputSize(),
                getAxis(window, 1, filter).getOutputSize(), shape[0]};
    turnColumn(window, filter);
    if (b.hasFailed())
      return {};
    WindowAxis rows = getAxis(window, 0, filter),
               columns = getAxis(window, 1, filter);
    Dim groups = floorDiv(image[3], shape[3]);
    // Without the pixels that it skips, its rows can be joined.
    if (!bytes && rows.taps * columns.taps == 1 && !rows.isPadded() &&
        !columns.isPadded())
      window = {b.slice(window.input, Dims(4, 0),
                        result.dropBack().join({image[3]}),
                        {1, rows.stride, columns.stride, 1})};
    filter = b.reshape(filter, {1, groups, floorDiv(shape[0], groups),
                                rows.taps, columns.taps, shape[3]});
    return create<ConvOp>(getTensorType(result, element), window,
                          pack({filter}), bias);
  }

  /// Tiles lie along rows, so an image of one column is turned on its side.
  void turnColumn(Window &window, Value &filter) {
    if (b.hasFailed() || shapeOf(window.input)[2] != 1 ||
        shapeOf(filter)[2] != 1 || shapeOf(filter)[1] == 1 ||
        window.padding[2] || window.padding[3])
      return;
    for (Value *tensor : {&window.input, &filter}) {
      Dims shape = dimsOf(*tensor);
      std::swap(shape[1], shape[2]);
      *tensor = b.reshape(*tensor, shape);
    }
    window = {window.input,
              {1, window.strides[0]},
              {1, window.dilations[0]},
              {0, 0, window.padding[0], window.padding[1]}};
  }

  static WindowAxis getAxis(const Window &window, int axis, Value filter) {
    return {dimsOf(window.input)[1 + axis], shapeOf(filter)[1 + axis],
            window.strides[axis],           window.dilations[axis],
            window.padding[2 * axis],       window.padding[2 * axis + 1]};
  }

  PackedWeights pack(const Filters &filters) {
    if (b.hasFailed())
      return {};
    if (bytes)
      return packBytes(b, filters, weightOffset);
    if (settings.precision && element.isF32() &&
        getConstantElements(filters.values) &&
        shapeOf(filters.values)[0] == 1 && dimsOf(input).back().isStatic())
      if (auto rounded = packRounded(b, filters, settings.precision))
        return *rounded;
    PackedWeights result = packByTap(b, filters);
    if (settings.narrowsWeights)
      result.values = narrowExactly(b, result.values);
    return result;
  }

  /// Pads the input in memory, on the axes from `firstAxis` on.
  void writePadding(Window &window, int firstAxis) {
    Dims low(4, 0), high(4, 0);
    for (int axis = firstAxis; axis < 2; ++axis) {
      low[1 + axis] = std::exchange(window.padding[2 * axis], 0);
      high[1 + axis] = std::exchange(window.padding[2 * axis + 1], 0);
    }
    Value fill = bytes ? b.convert(bytes->zero, elementTypeOf(input)) : Value();
    window.input =
        b.make<PadOp>(window.input, fill, PadMode::Constant, low, high);
  }

  template <typename Op>
  Value create(RankedTensorType type, Window window,
               const PackedWeights &factors, Value bias) {
    std::optional<int32_t> fill = bytes ? bytes->getKnownZero() : 0;
    if (!fill && *llvm::max_element(window.padding) > 0)
      writePadding(window, 0);
    if (factors.window.empty() &&
        std::max(window.padding[2], window.padding[3]) >
            kMaxSkippedPixels * window.strides[1])
      writePadding(window, 1);
    // The zero point's products are the same for every pixel.
    if (fill != 0) {
      Value excess = b.make<MulOp>(factors.sums, bytes->zero);
      bias = bias ? b.make<SubOp>(bias, excess) : b.make<NegOp>(excess);
    }
    if (b.hasFailed())
      return {};
    auto op = Op::create(b, type, window.input, factors.values, bias,
                         window.strides, window.dilations, window.padding);
    op.setFill(fill.value_or(0));
    op.setIsUnsigned(elementTypeOf(window.input).isUnsignedInteger());
    if constexpr (std::is_same_v<Op, ConvOp>) {
      if (!factors.window.empty())
        op.setWindow(factors.window);
      op.setWeightOffset(factors.offset);
      op.setSmallPairs(factors.hasSmallPairs);
      op.setMayRound(factors.mayRound);
      if (settings.usesWinograd)
        allowWinograd(op);
    }
    return op;
  }

  PackedMatrices &packed;
  const Settings &settings;
  Type element;
  /// The op's factors, or the bytes behind them.
  Value input, weights;
  /// Set if they are bytes.
  std::optional<ShiftedBytes> bytes;
  int32_t weightOffset = 0;
};

struct PackWeights : nn::impl::PackWeightsBase<PackWeights> {
  using Base::Base;

  template <typename Op>
  LogicalResult replace(Op op, PackedMatrices &packed,
                        const Settings &settings) {
    Packer packer(op, packed, settings);
    Value result = dimsOf(op).product() == 0 ? packer.zeros(op.getType())
                                             : packer.lower(op);
    result = packer.b.activate(packer.b.reshape(result, dimsOf(op)),
                               op.getActivation());
    if (!result)
      return failure();
    op.replaceAllUsesWith(result);
    op.erase();
    return success();
  }

  void runOnOperation() override {
    Builder b(&getContext());
    Settings settings{winograd, signedBytes, narrowWeights,
                      precision == "bfloat16"  ? b.getBF16Type()
                      : precision == "float16" ? b.getF16Type()
                                               : nullptr};
    if (!settings.precision && precision != "float32") {
      emitError(getOperation().getLoc())
          << "the precision '" << precision
          << "' is not float32, bfloat16 or float16";
      return signalPassFailure();
    }
    if (!settings.precision)
      shareTables(getOperation());
    if (narrowWeights)
      getOperation().walk(narrowTable);
    PackedMatrices packed;
    WeightCollector collector(getOperation());
    WalkResult walk = getOperation().walk([&](Operation *op) -> WalkResult {
      if (op->hasTrait<Contraction>())
        collector.beforeRewriting(op);
      return TypeSwitch<Operation *, LogicalResult>(op)
          .Case<Conv2DOp, DepthwiseConv2DOp, TransposeConv2DOp, MatMulOp>(
              [&](auto op) { return replace(op, packed, settings); })
          .Default(success());
    });
    if (walk.wasInterrupted())
      signalPassFailure();
    collector.collect();
  }
};
} // namespace
