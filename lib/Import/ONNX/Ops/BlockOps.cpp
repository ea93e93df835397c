// Moves blocks of pixels to and from the channels of an NCHW image.

#include "Import/ONNX/OpTable.h"

using namespace mlir;

namespace nn::onnx {

static FailureOr<Dim> getBlockSize(Node &node) {
  int64_t size = node.getInt("blocksize");
  if (failed(node.require("blocksize")) ||
      failed(node.checkAtLeast(size, "the block size", 1)) ||
      failed(node.checkRank(node.input(0), "the input", 4)))
    return failure();
  return Dim(size);
}

static LogicalResult buildDepthToSpace(Node &node) {
  FailureOr<Dim> block = getBlockSize(node);
  if (failed(block))
    return failure();
  Value input = node.input(0);
  Dims shape = dimsOf(input);
  Dim batch = shape[0], height = shape[2], width = shape[3];
  Dim depth = node.divide(shape[1], *block * *block, "the channels");
  Value blocks =
      node.getChoice("mode", {"DCR", "CRD"}) == "DCR"
          ? node.transpose(node.reshape(input, {batch, *block, *block, depth,
                                                height, width}),
                           {0, 3, 4, 1, 5, 2})
          : node.transpose(node.reshape(input, {batch, depth, *block, *block,
                                                height, width}),
                           {0, 1, 4, 2, 5, 3});
  return node.yield(
      node.reshape(blocks, {batch, depth, height * *block, width * *block}));
}

static LogicalResult buildSpaceToDepth(Node &node) {
  FailureOr<Dim> block = getBlockSize(node);
  if (failed(block))
    return failure();
  Dims shape = dimsOf(node.input(0));
  Dim batch = shape[0], depth = shape[1];
  Dim height = node.divide(shape[2], *block, "the height");
  Dim width = node.divide(shape[3], *block, "the width");
  Value blocks = node.reshape(node.input(0),
                              {batch, depth, height, *block, width, *block});
  Shape order = node.getChoice("mode", {"DCR", "CRD"}) == "DCR"
                    ? Shape{0, 3, 5, 1, 2, 4}
                    : Shape{0, 1, 3, 5, 2, 4};
  return node.yield(
      node.reshape(node.transpose(blocks, order),
                   {batch, depth * *block * *block, height, width}));
}

ArrayRef<OpEntry> getBlockOps() {
  static const OpEntry ops[] = {
      {"DepthToSpace", {1}, buildDepthToSpace, Floats::Stored},
      {"SpaceToDepth", {1}, buildSpaceToDepth, Floats::Stored},
  };
  return ops;
}

} // namespace nn::onnx
