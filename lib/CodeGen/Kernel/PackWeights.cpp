#include "Window.h"
#include "Winograd.h"

#include "nn/CodeGen/Kernel/Ops.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/Utils/GraphBuilder.h"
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

/// By the matrix, whether it is transposed, and the product's block.
/// The steps of a recurrent layer all use one.
using PackedMatrices = DenseMap<std::tuple<Value, int, Block *>, Value>;

/// Each `lower` gives the op's result before its activation.
class Packer {
public:
  Packer(Operation *op, PackedMatrices &packed, bool usesWinograd)
      : b(op), packed(packed), element(elementTypeOf(op->getResult(0))),
        usesWinograd(usesWinograd) {}

  Value lower(Conv2DOp op) {
    return convolve({op.getInput(), Shape(op.getStrides()),
                     Shape(op.getDilations()), Shape(op.getPadding())},
                    op.getFilter(), op.getBias());
  }

  Value lower(DepthwiseConv2DOp op) {
    Dims shape = dimsOf(op.getInput());
    Dim multiplier = floorDiv(dimsOf(op).back(), shape[3]);
    Value input =
        b.reshape(op.getInput(), {shape[0], shape[1], shape[2], shape[3], 1});
    input = b.broadcast(input,
                        {shape[0], shape[1], shape[2], shape[3], multiplier});
    shape[3] *= multiplier;
    Window window{b.reshape(input, shape), Shape(op.getStrides()),
                  Shape(op.getDilations()), Shape(op.getPadding())};
    Value filter = op.getFilter();
    Dims result = dimsOf(op);
    if (turnColumn(window, filter))
      std::swap(result[1], result[2]);
    return create<DepthwiseOp>(getTensorType(result, element), window, filter,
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
    Value unshared;
    Value &weights =
        isShared ? packed[{op.getRhs(), op.getTransposeRhs(), op->getBlock()}]
                 : unshared;
    if (!weights)
      weights = pack(b.reshape(expand(op.getRhs()),
                               op.getTransposeRhs()
                                   ? Dims{images, 1, columns, 1, 1, depth}
                                   : Dims{images, 1, 1, 1, depth, columns}),
                     /*channelsAreLast=*/!op.getTransposeRhs());
    if (!weights)
      return {};

    // The kernel has code only for a last panel or step whose size is static.
    Dims layout = dimsOf(weights), padded = shape;
    Value lhs = b.reshape(expand(op.getLhs()), {images, 1, rows, depth});
    if (!depth.isStatic())
      lhs = b.padWithZeros(lhs, Dims(4, 0),
                           {0, 0, 0, layout[5] * layout[7] - depth});
    padded.back() = columns.isStatic() ? columns : layout[2] * layout[6];
    Value bias = op.getBias();
    if (bias)
      bias = b.padWithZeros(bias, {0}, {padded.back() - columns});
    Value product =
        create<ConvOp>(getTensorType(padded, element), {lhs}, weights, bias);
    return b.slice(product, Dims(shape.size(), 0), shape);
  }

  // Output pixels that are equal modulo the strides use the same taps. So one
  // plain convolution computes such phases as channels, with no multiplication
  // by inserted zeros, and a transpose interleaves the phases.
  Value lower(TransposeConv2DOp op) {
    ArrayRef<int64_t> strides = op.getStrides(),
                      filter = shapeOf(op.getFilter());
    Dims result = dimsOf(op), image = dimsOf(op.getInput());
    Window window{op.getInput()};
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
        b.reshape(b.padWithZeros(op.getFilter(), Shape(4, 0), extra), split),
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
    Dims input = dimsOf(window.input);
    ArrayRef<int64_t> shape = shapeOf(filter);
    WindowAxis rows = getAxis(window, 0, shape[1]),
               columns = getAxis(window, 1, shape[2]);
    Dims result{input[0], rows.getOutputSize(), columns.getOutputSize(),
                shape[0]};
    int64_t groups = input[3].getStatic() / shape[3];
    if (int64_t tile = groups == 1 && usesWinograd
                           ? chooseWinogradTile(rows, columns, input[0], filter)
                           : 0)
      return convolveByWinograd(window, filter, bias, result, tile);
    // Without the pixels that it skips, its rows can be joined.
    if (rows.taps * columns.taps == 1 && !rows.isPadded() &&
        !columns.isPadded())
      window = {b.slice(window.input, Dims(4, 0),
                        result.dropBack().join({input[3]}),
                        {1, rows.stride, columns.stride, 1})};
    if (turnColumn(window, filter))
      std::swap(result[1], result[2]);
    if (b.hasFailed())
      return {};
    shape = shapeOf(filter);
    filter = b.reshape(
        filter, {1, groups, shape[0] / groups, shape[1], shape[2], shape[3]});
    Value image = create<ConvOp>(getTensorType(result, element), window,
                                 pack(filter, /*channelsAreLast=*/false), bias);
    return b.reshape(image, {input[0], rows.getOutputSize(),
                             columns.getOutputSize(), shape[0]});
  }

  /// Tiles lie along rows, so an image of one column is turned on its side.
  bool turnColumn(Window &window, Value &filter) {
    if (b.hasFailed() || shapeOf(window.input)[2] != 1 ||
        shapeOf(filter)[2] != 1 || shapeOf(filter)[1] == 1 ||
        window.padding[2] || window.padding[3])
      return false;
    for (Value *tensor : {&window.input, &filter}) {
      Dims shape = dimsOf(*tensor);
      std::swap(shape[1], shape[2]);
      *tensor = b.reshape(*tensor, shape);
    }
    window = {window.input,
              {1, window.strides[0]},
              {1, window.dilations[0]},
              {0, 0, window.padding[0], window.padding[1]}};
    return true;
  }

  // Each place in a transformed square is a group of a pointwise convolution.
  Value convolveByWinograd(const Window &window, Value filter, Value bias,
                           const Dims &result, int64_t tile) {
    int64_t places = (tile + 2) * (tile + 2);
    Dim strip = chooseWinogradStrip(result[0] * ceilDiv(result[1], tile) *
                                        ceilDiv(result[2], tile),
                                    tile, filter);
    auto getType = [&](Dim channels) {
      return getTensorType({1, 1, strip, channels * places}, element);
    };
    Value squares = WinogradInputOp::create(b, getType(shapeOf(filter)[3]),
                                            window.input, tile, window.padding);
    Value products =
        create<ConvOp>(getType(result[3]), {squares},
                       packWinogradFilter(b, filter, tile), Value());
    Value image = WinogradOutputOp::create(
        b, getTensorType(result, element), products, window.input,
        b.transpose(filter, {1, 2, 3, 0}), tile, window.padding);
    return bias ? b.make<AddOp>(image, bias) : image;
  }

  static WindowAxis getAxis(const Window &window, int axis, int64_t taps) {
    return {dimsOf(window.input)[1 + axis], taps,
            window.strides[axis],           window.dilations[axis],
            window.padding[2 * axis],       window.padding[2 * axis + 1]};
  }

  /// From [images, groups, channels, KH, KW, depth], or the same with the
  /// output channels last, to the layout of `nnkernel.conv`.
  Value pack(Value filters, bool channelsAreLast) {
    if (!filters)
      return {};
    int channelAxis = channelsAreLast ? 5 : 2,
        depthAxis = channelsAreLast ? 4 : 5;
    Shape pieces(6, 0);
    Dims shape = dimsOf(filters), padding(6, 0), split;
    pieces[channelAxis] = kPanelWidth;
    pieces[depthAxis] = element.isFloat() ? 1 : 2;
    for (auto [size, piece, extra] : llvm::zip(shape, pieces, padding)) {
      if (piece == 0) {
        split.push_back(size);
        continue;
      }
      extra = ceilDiv(size, piece) * piece - size;
      split.append({ceilDiv(size, piece), piece});
    }
    filters = b.reshape(b.padWithZeros(filters, Shape(6, 0), padding), split);
    return b.transpose(filters, channelsAreLast
                                    ? Shape{0, 1, 6, 2, 3, 4, 7, 5}
                                    : Shape{0, 1, 2, 4, 5, 6, 3, 7});
  }

  template <typename Op>
  Value create(RankedTensorType type, Window window, Value weights,
               Value bias) {
    int64_t &left = window.padding[2], &right = window.padding[3];
    if (std::max(left, right) > kMaxSkippedPixels * window.strides[1])
      window.input =
          b.padWithZeros(window.input, {0, 0, std::exchange(left, 0), 0},
                         {0, 0, std::exchange(right, 0), 0});
    if (b.hasFailed())
      return {};
    return Op::create(b, type, window.input, weights, bias, window.strides,
                      window.dilations, window.padding);
  }

  PackedMatrices &packed;
  Type element;
  bool usesWinograd;
};

struct PackWeights : nn::impl::PackWeightsBase<PackWeights> {
  using Base::Base;

  template <typename Op>
  LogicalResult replace(Op op, PackedMatrices &packed) {
    Packer packer(op, packed, winograd);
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
    PackedMatrices packed;
    WeightCollector collector(getOperation());
    WalkResult walk = getOperation().walk([&](Operation *op) -> WalkResult {
      if (op->hasTrait<Contraction>())
        collector.beforeRewriting(op);
      return TypeSwitch<Operation *, LogicalResult>(op)
          .Case<Conv2DOp, DepthwiseConv2DOp, TransposeConv2DOp, MatMulOp>(
              [&](auto op) { return replace(op, packed); })
          .Default(success());
    });
    if (walk.wasInterrupted())
      signalPassFailure();
    collector.collect();
  }
};
} // namespace
