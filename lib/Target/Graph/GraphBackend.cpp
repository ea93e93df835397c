#include "GraphWriter.h"
#include "nn/Target/Backends.h"

#include "nn/Dialect/IR/Schedule.h"
#include "nn/Dialect/Shape/Symbols.h"

using namespace mlir;
using namespace nn;

/// The ops that nn/Runtime/graph.h defines.
constexpr StringLiteral kPortableOps[] = {
    "nn.conv2d",
    "nn.depthwise_conv2d",
    "nn.transpose_conv2d",
    "nn.matmul",
    "nn.max_pool2d",
    "nn.avg_pool2d",
    "nn.add",
    "nn.sub",
    "nn.mul",
    "nn.div",
    "nn.max",
    "nn.min",
    "nn.prelu",
    "nn.abs",
    "nn.neg",
    "nn.exp",
    "nn.log",
    "nn.sqrt",
    "nn.rsqrt",
    "nn.tanh",
    "nn.sigmoid",
    "nn.hard_swish",
    "nn.gelu",
    "nn.clamp",
    "nn.softmax",
    "nn.layer_norm",
    "nn.reduce",
    "nn.copy",
    "nn.reshape",
    "nn.transpose",
    "nn.concat",
    "nn.slice",
    "nn.pad",
    "nn.quantize",
    "nn.dequantize",
};

namespace {
struct GraphBackend : DeviceBackend {
  StringRef getPayloadFormat() const override { return "graph"; }

  std::string checkOpName(StringRef name) const override {
    if (llvm::is_contained(kPortableOps, name))
      return {};
    return ("a portable graph cannot hold " + name +
            (name == CustomOp::getOperationName()
                 ? "; give custom ops a device of their own, which may have "
                   "the same driver"
                 : " (nn/Runtime/graph.h lists its ops)"))
        .str();
  }

  StringRef checkOp(Operation *op) const override {
    return requireFixedShapes(op);
  }

  std::optional<Question>
  writeQuestion(ArrayRef<Operation *> ops) const override {
    return writeGraphQuestion(ops);
  }

  FailureOr<Payloads>
  writePayloads(const PayloadRequest &request) const override {
    RegionOp region = request.region;
    DenseSet<Value> outputs;
    for (Value output : region.front().back().getOperands())
      if (!isComputed(output) || !outputs.insert(output).second)
        return region.emitOpError("must yield results of its ops, and each "
                                  "only once, to be a portable graph");
    return Payloads{writeGraph(region)};
  }
};

struct DynamicGraphBackend : GraphBackend {
  StringRef getPayloadFormat() const override { return "dynamic-graph"; }

  /// A driver sees its inputs' shapes, but not their values.
  StringRef checkOp(Operation *op) const override {
    Symbols symbols = getUsedSymbols(op);
    symbols.set_subtract(getBareSymbols(op->getOperandTypes()));
    if (symbols.empty())
      return {};
    for (Operation *inner = op; inner->getBlock(); inner = inner->getParentOp())
      for (SizeOp size : inner->getBlock()->getOps<SizeOp>())
        if (symbols.contains(size.getSymbol().getSymbol()))
          return "takes no size that is read from a tensor's values";
    return {};
  }
};
} // namespace

std::unique_ptr<DeviceBackend> nn::createGraphBackend() {
  return std::make_unique<GraphBackend>();
}

std::unique_ptr<DeviceBackend> nn::createDynamicGraphBackend() {
  return std::make_unique<DynamicGraphBackend>();
}
