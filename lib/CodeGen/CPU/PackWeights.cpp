#include "../Sizes.h"
#include "Tiling.h"

#include "nn/CodeGen/CPU/Ops.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/GraphBuilder.h"
#include "llvm/ADT/TypeSwitch.h"

namespace nn {
#define GEN_PASS_DEF_CPUPACKWEIGHTS
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

/// Each tile that reaches into the padding has code of its own, so padding of
/// more output pixels than this is written out in memory.
constexpr int64_t kMaxSkippedPixels = 24;

namespace {
struct Window {
  Value input;
  Shape strides{1, 1}, dilations{1, 1}, padding{0, 0, 0, 0};
};

/// By the matrix, whether it is transposed, the product's rows and its block.
/// The steps of a recurrent layer all use one.
using PackedMatrices =
    DenseMap<std::tuple<Value, int, int64_t, Block *>, Value>;

/// Each `lower` gives the op's result before its activation.
class Packer {
public:
  Packer(Operation *op, const Isa &isa, PackedMatrices &packed)
      : b(op), isa(isa), packed(packed),
        element(elementTypeOf(op->getResult(0))) {}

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
    return create<DepthwiseOp>(op.getType(), window, op.getFilter(),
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
    Value &weights = isShared ? packed[{op.getRhs(), op.getTransposeRhs(),
                                        estimateSize(rows), op->getBlock()}]
                              : unshared;
    if (!weights)
      weights = pack(b.reshape(expand(op.getRhs()),
                               op.getTransposeRhs()
                                   ? Dims{images, 1, columns, 1, 1, depth}
                                   : Dims{images, 1, 1, 1, depth, columns}),
                     /*channelsAreLast=*/!op.getTransposeRhs(), rows);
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
  // plain convolution computes every such phase as channels, with no
  // multiplication by inserted zeros, and a transpose interleaves the phases.
  Value lower(TransposeConv2DOp op) {
    ArrayRef<int64_t> strides = op.getStrides();
    Dims result = dimsOf(op);
    ArrayRef<int64_t> filterShape = shapeOf(op.getFilter());
    int64_t outputs = filterShape[0], inputs = filterShape[3];
    Window window{op.getInput()};
    Shape taps(2), extraTaps(4, 0), cropped(4, 0);
    for (int axis : {0, 1}) {
      int64_t stride = strides[axis], cut = op.getPadding()[2 * axis];
      taps[axis] = llvm::divideCeil(filterShape[1 + axis], stride);
      extraTaps[1 + axis] = taps[axis] * stride - filterShape[1 + axis];
      int64_t first =
          std::min(llvm::divideFloorSigned(cut, stride), taps[axis] - 1);
      // How many pixels of each phase lie past the input's last.
      int64_t beyond = llvm::divideCeilSigned(filterShape[1 + axis] - stride -
                                                  op.getPadding()[2 * axis + 1],
                                              stride);
      window.padding[2 * axis] = taps[axis] - 1 - first;
      window.padding[2 * axis + 1] = std::max<int64_t>(beyond, 0);
      cropped[1 + axis] = cut - first * stride;
    }

    Shape split{outputs, taps[0], strides[0], taps[1], strides[1], inputs};
    Value filter = b.padWithZeros(op.getFilter(), Shape(4, 0), extraTaps);
    filter = b.slice(b.reshape(filter, split),
                     {0, taps[0] - 1, 0, taps[1] - 1, 0, 0}, split,
                     {1, -1, 1, -1, 1, 1});
    filter = b.transpose(filter, {2, 4, 0, 1, 3, 5});
    if (!filter)
      return {};
    int64_t phases = strides[0] * strides[1];
    filter = b.reshape(filter, {phases * outputs, taps[0], taps[1], inputs});
    Value bias = op.getBias();
    if (bias)
      bias =
          b.reshape(b.broadcast(bias, {phases, outputs}), {phases * outputs});

    Value image = b.hasFailed() ? Value() : convolve(window, filter, bias);
    if (!image)
      return {};
    Dim height = dimsOf(image)[1], width = dimsOf(image)[2];
    image = b.reshape(
        image, {result[0], height, width, strides[0], strides[1], outputs});
    image = b.transpose(image, {0, 1, 3, 2, 4, 5});
    image = b.reshape(
        image, {result[0], height * strides[0], width * strides[1], outputs});
    return b.slice(image, cropped, result);
  }

  Value zeros(RankedTensorType type) {
    std::vector<char> zero(getElementBytes(element));
    return b.broadcast(b.constant(getTensorType({}, element), zero),
                       dimsOf(type));
  }

  GraphBuilder b;

private:
  Value convolve(const Window &window, Value filter, Value bias) {
    Dims input = dimsOf(window.input);
    ArrayRef<int64_t> shape = shapeOf(filter);
    auto [rows, columns] =
        std::pair(getAxis(window, 0, shape[1]), getAxis(window, 1, shape[2]));
    Dims result{input[0], rows.getOutputSize(), columns.getOutputSize(),
                shape[0]};
    Dim pixels = rows.isPointwise() && columns.isPointwise()
                     ? input.dropBack().product()
                     : result[2];
    int64_t groups = input[3].getStatic() / shape[3];
    filter = b.reshape(
        filter, {1, groups, shape[0] / groups, shape[1], shape[2], shape[3]});
    Value weights = pack(filter, /*channelsAreLast=*/false, pixels);
    return create<ConvOp>(getTensorType(result, element), window, weights,
                          bias);
  }

  static WindowAxis getAxis(const Window &window, int axis, int64_t taps) {
    return {dimsOf(window.input)[1 + axis], taps,
            window.strides[axis],           window.dilations[axis],
            window.padding[2 * axis],       window.padding[2 * axis + 1]};
  }

  /// From [images, groups, channels, KH, KW, depth], or the same with the
  /// output channels last, to the layout of `nncpu.conv`.
  Value pack(Value filters, bool channelsAreLast, Dim pixels) {
    if (!filters)
      return {};
    int channelAxis = channelsAreLast ? 5 : 2,
        depthAxis = channelsAreLast ? 4 : 5;
    Shape pieces(6, 0);
    Dims shape = dimsOf(filters), padding(6, 0), split;
    pieces[channelAxis] = choosePanelWidth(isa, element, estimateSize(pixels),
                                           estimateSize(shape[channelAxis]));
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

  const Isa &isa;
  PackedMatrices &packed;
  Type element;
};

struct CPUPackWeights : nn::impl::CPUPackWeightsBase<CPUPackWeights> {
  template <typename Op>
  static LogicalResult replace(Op op, const Isa &isa, PackedMatrices &packed) {
    Packer packer(op, isa, packed);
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
    auto isas = getIsas(getOperation());
    if (failed(isas))
      return signalPassFailure();
    PackedMatrices packed;
    WalkResult walk = getOperation().walk([&](Operation *op) -> WalkResult {
      return TypeSwitch<Operation *, LogicalResult>(op)
          .Case<Conv2DOp, DepthwiseConv2DOp, TransposeConv2DOp, MatMulOp>(
              [&](auto op) { return replace(op, *isas->front(), packed); })
          .Default(success());
    });
    if (walk.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
