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

/// By the matrix, whether it is transposed, and the product's rows.
/// The steps of a recurrent layer all use one.
using PackedMatrices = DenseMap<std::tuple<Value, int, int64_t>, Value>;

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
    Shape shape(shapeOf(op.getInput()));
    int64_t multiplier = shapeOf(op).back() / shape[3];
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
    ArrayRef<int64_t> batch = shapeOf(op).drop_back(2);
    int64_t depth = shapeOf(op.getLhs()).back(), columns = shapeOf(op).back();
    if (depth == 0)
      return op.getBias() ? b.broadcast(op.getBias(), shapeOf(op))
                          : zeros(op.getType());
    bool isShared = countElements(shapeOf(op.getRhs()).drop_back(2)) == 1;
    int64_t images = isShared ? 1 : countElements(batch);
    int64_t rows = op.getType().getNumElements() / images / columns;

    auto expand = [&](Value matrices) {
      Shape shape(batch);
      llvm::append_range(shape, shapeOf(matrices).take_back(2));
      return isShared ? matrices : b.broadcast(matrices, shape);
    };
    Value unshared;
    Value &weights =
        isShared ? packed[{op.getRhs(), op.getTransposeRhs(), rows}] : unshared;
    if (!weights) {
      Shape shape = op.getTransposeRhs()
                        ? Shape{images, 1, columns, 1, 1, depth}
                        : Shape{images, 1, 1, 1, depth, columns};
      weights = pack(b.reshape(expand(op.getRhs()), shape),
                     /*channelsAreLast=*/!op.getTransposeRhs(), rows);
    }
    Window window{b.reshape(expand(op.getLhs()), {images, 1, rows, depth})};
    return create<ConvOp>(op.getType(), window, weights, op.getBias());
  }

  // Output pixels that are equal modulo the strides use the same taps. So one
  // plain convolution computes every such phase as channels, with no
  // multiplication by inserted zeros, and a transpose interleaves the phases.
  Value lower(TransposeConv2DOp op) {
    ArrayRef<int64_t> strides = op.getStrides(), result = shapeOf(op);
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
      int64_t end = llvm::divideCeilSigned(cut + result[1 + axis], stride);
      window.padding[2 * axis] = taps[axis] - 1 - first;
      window.padding[2 * axis + 1] =
          std::max<int64_t>(end - shapeOf(op.getInput())[1 + axis], 0);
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
      bias = b.reshape(b.broadcast(bias, {phases, outputs}), phases * outputs);

    Value image = b.hasFailed() ? Value() : convolve(window, filter, bias);
    if (!image)
      return {};
    int64_t height = shapeOf(image)[1], width = shapeOf(image)[2];
    image = b.reshape(
        image, {result[0], height, width, strides[0], strides[1], outputs});
    image = b.transpose(image, {0, 1, 3, 2, 4, 5});
    image = b.reshape(
        image, {result[0], height * strides[0], width * strides[1], outputs});
    return b.slice(image, cropped, result);
  }

  Value zeros(RankedTensorType type) {
    std::vector<char> zero(getElementBytes(element));
    return b.broadcast(b.constant(type.clone(Shape()), zero), type.getShape());
  }

  GraphBuilder b;

private:
  Value convolve(const Window &window, Value filter, Value bias) {
    ArrayRef<int64_t> input = shapeOf(window.input), shape = shapeOf(filter);
    auto [rows, columns] =
        std::pair(getAxis(window, 0, shape[1]), getAxis(window, 1, shape[2]));
    Shape result{input[0], rows.getOutputSize(), columns.getOutputSize(),
                 shape[0]};
    int64_t pixels = rows.isPointwise() && columns.isPointwise()
                         ? countElements(input.drop_back())
                         : result[2];
    int64_t groups = input[3] / shape[3];
    filter = b.reshape(
        filter, {1, groups, shape[0] / groups, shape[1], shape[2], shape[3]});
    Value weights = pack(filter, /*channelsAreLast=*/false, pixels);
    return create<ConvOp>(RankedTensorType::get(result, element), window,
                          weights, bias);
  }

  static WindowAxis getAxis(const Window &window, int axis, int64_t taps) {
    return {shapeOf(window.input)[1 + axis],
            taps,
            window.strides[axis],
            window.dilations[axis],
            window.padding[2 * axis],
            window.padding[2 * axis + 1]};
  }

  /// From [images, groups, channels, KH, KW, depth], or the same with the
  /// output channels last, to the layout of `nncpu.conv`.
  Value pack(Value filters, bool channelsAreLast, int64_t pixels) {
    if (!filters)
      return {};
    int channelAxis = channelsAreLast ? 5 : 2,
        depthAxis = channelsAreLast ? 4 : 5;
    Shape pieces(6, 0), padding(6, 0), split;
    pieces[channelAxis] =
        choosePanelWidth(isa, element, pixels, shapeOf(filters)[channelAxis]);
    pieces[depthAxis] = element.isFloat() ? 1 : 2;
    for (auto [size, piece, extra] :
         llvm::zip(shapeOf(filters), pieces, padding)) {
      if (piece == 0) {
        split.push_back(size);
        continue;
      }
      extra = llvm::alignTo(size, piece) - size;
      split.append({(size + extra) / piece, piece});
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
    Value result = op.getType().getNumElements() == 0
                       ? packer.zeros(op.getType())
                       : packer.lower(op);
    result = packer.b.activate(result, op.getActivation());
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
