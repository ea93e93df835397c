// Makes the module and its function around the file's main graph.

#include "Inputs.h"

#include "HalfSums.h"
#include "Import/Common/Module.h"
#include "Import/ONNX/Reader/Normalize.h"
#include "Import/ONNX/Reader/Versions.h"
#include "nn/Dialect/IR/State.h"
#include "nn/Dialect/Utils/Constants.h"
#include "nn/Import/ONNX.h"
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

using namespace mlir;
using namespace nn;
using namespace nn::onnx;

namespace {
/// Lets go of each part of the file once the parser has copied it.
class ReleasingStream : public google::protobuf::io::ArrayInputStream {
public:
  ReleasingStream(StringRef bytes, const ImportOptions &options)
      : ArrayInputStream(bytes.data(), static_cast<int>(bytes.size()),
                         /*block_size=*/32 << 20),
        options(options) {}

  bool Next(const void **data, int *size) override {
    if (options.releaseFile)
      options.releaseFile();
    return ArrayInputStream::Next(data, size);
  }

private:
  const ImportOptions &options;
};
} // namespace

static LogicalResult parse(StringRef bytes, proto::Model &model,
                           const ImportOptions &options, Location location) {
  if (bytes.starts_with("version https://git-lfs"))
    return emitError(location, "this is a Git LFS pointer, not the model; "
                               "fetch it with `git lfs pull`");
  if (bytes.size() > INT_MAX)
    return emitError(location, "an ONNX file cannot exceed 2 GiB; save the "
                               "model with its weights as external data");
  ReleasingStream stream(bytes, options);
  if (!model.ParseFromZeroCopyStream(&stream) || !model.has_graph() ||
      model.opsets().empty())
    return emitError(
        location, "this is not an ONNX model, or it is damaged or cut short");
  if (model.graph().outputs().empty())
    return emitError(location, "the model has no outputs");
  return checkFormat(model, location);
}

static FailureOr<SmallVector<Value>> buildBody(GraphBuilder &b, Scope &scope,
                                               const proto::Graph &graph,
                                               const ImportOptions &options) {
  ImportState &state = scope.getState();
  FailureOr<Operands> inputs = buildInputs(b, graph, options);
  if (failed(inputs))
    return failure();
  FailureOr<Operands> outputs = scope.import(b, *inputs);
  for (const proto::Port &port : graph.outputs())
    if (failed(checkPortType(port, "output", b.getLoc())))
      return failure();
  if (failed(outputs))
    return failure();
  SmallVector<Value> results;
  for (auto [port, output] : llvm::zip(graph.outputs(), *outputs)) {
    if (!output.tensor)
      return b.emitError() << "the output '" << port.name()
                           << "' is not a tensor";
    results.push_back(output.tensor);
  }
  if (state.runCount)
    results.push_back(b.make<AddOp>(state.runCount, b.like(state.runCount, 1)));
  return results;
}

/// Null if it names no dynamic axis.
static ArrayAttr getDimNames(Builder &b, const proto::Port &port, Type type) {
  const proto::TensorShape &declared = port.type().tensor().shape();
  ArrayRef<int64_t> shape = cast<ShapedType>(type).getShape();
  if (std::cmp_not_equal(declared.axes_size(), shape.size()))
    return {};
  SmallVector<StringRef> names;
  for (auto [axis, size] : llvm::enumerate(shape))
    names.push_back(ShapedType::isDynamic(size) ? getSharedName(declared, axis)
                                                : "");
  return llvm::all_of(names, std::mem_fn(&StringRef::empty))
             ? nullptr
             : b.getStrArrayAttr(names);
}

static void describePorts(func::FuncOp function, const ImportState &state,
                          const proto::Graph &graph, TypeRange results) {
  Builder b(function);
  Block &body = function.front();
  function.setType(b.getFunctionType(body.getArgumentTypes(), results));
  llvm::StringMap<const proto::Port *> inputs;
  for (const proto::Port &port : graph.inputs())
    inputs[port.name()] = &port;
  for (BlockArgument input : body.getArguments()) {
    StringAttr name = cast<NameLoc>(input.getLoc()).getName();
    function.setArgAttr(input.getArgNumber(), kNameAttr, name);
    if (const proto::Port *port = inputs.lookup(name))
      if (ArrayAttr names = getDimNames(b, *port, input.getType()))
        function.setArgAttr(input.getArgNumber(), kDimNamesAttr, names);
    if (input == state.runCount)
      function.setArgAttr(input.getArgNumber(), kInitialValueAttr,
                          makeElements(nn::typeOf(input), ArrayRef<char>()));
  }
  for (auto [index, port] : llvm::enumerate(graph.outputs())) {
    function.setResultAttr(index, kNameAttr, b.getStringAttr(port.name()));
    if (ArrayAttr names = getDimNames(b, port, results[index]))
      function.setResultAttr(index, kDimNamesAttr, names);
  }
}

/// A node between DequantizeLinear and QuantizeLinear computes in integers only
/// while nothing else reads its floats. So the three count as that one node.
static std::vector<NodeResult> listResults(const Scope &scope,
                                           const proto::Graph &graph) {
  llvm::StringMap<const proto::Node *> writers;
  llvm::StringSet<> readAsFloats;
  for (const proto::Node &node : graph.nodes()) {
    for (const std::string &name : node.outputs())
      writers[name] = &node;
    if (node.op_type() != "QuantizeLinear")
      readAsFloats.insert_range(node.inputs());
  }
  for (const proto::Port &port : graph.outputs())
    readAsFloats.insert(port.name());
  auto getSource = [&](const proto::Node &node) {
    return node.inputs().empty() ? nullptr : writers.lookup(node.inputs(0));
  };
  auto isQuantized = [&](const proto::Node *node) {
    const proto::Node *source = node ? getSource(*node) : nullptr;
    return source && source->op_type() == "DequantizeLinear" &&
           node->op_type() != "QuantizeLinear" && node->outputs_size() == 1 &&
           !readAsFloats.contains(node->outputs(0));
  };

  std::vector<NodeResult> results;
  for (const proto::Node &node : graph.nodes()) {
    if (node.op_type() == "DequantizeLinear" || isQuantized(&node))
      continue;
    const proto::Node *source = getSource(node);
    for (const std::string &name : node.outputs())
      results.push_back({(isQuantized(source) ? *source : node).name(), name,
                         scope.findTensor(name)});
  }
  return results;
}

OwningOpRef<ModuleOp> nn::importONNX(llvm::MemoryBufferRef file,
                                     MLIRContext *context,
                                     const ImportOptions &options) {
  Location location = UnknownLoc::get(context);
  if (!options.signature.empty()) {
    emitError(location,
              "--signature does not apply to .onnx, which has one graph");
    return nullptr;
  }
  proto::Model model;
  if (failed(parse(file.getBuffer(), model, options, location)) ||
      failed(inlineFunctions(model, context)))
    return nullptr;
  FailureOr<int64_t> nodeCount = sortNodes(*model.mutable_graph(), context);
  if (failed(nodeCount) || failed(checkNodeCount(*nodeCount, location)))
    return nullptr;

  return buildModule(context, [&](func::FuncOp function) {
    GraphBuilder b(location, OpBuilder::atBlockEnd(&function.front()));
    ImportState state(function.front(), file.getBufferIdentifier(), *nodeCount);
    state.statePatterns = options.states;
    Scope scope(state, model.graph());
    FailureOr<SmallVector<Value>> results =
        buildBody(b, scope, model.graph(), options);
    if (failed(results))
      return failure();
    func::ReturnOp::create(b, *results);
    forgetSums(function);
    describePorts(function, state, model.graph(),
                  ValueRange(*results).getTypes());
    if (options.kept != KeptTensors::None)
      keepTensors(function, options.kept, model.graph().outputs_size(),
                  listResults(scope, model.graph()));
    return success();
  });
}
