#include "Versions.h"

#include "mlir/IR/Diagnostics.h"
#include "nn/Import/ONNX/Schema.pb.h"

#include <google/protobuf/io/coded_stream.h>

using namespace mlir;

namespace nn::onnx {

// Those of onnx 1.24 and ONNX Runtime 1.32.
constexpr int64_t kNewestIRVersion = 14;
constexpr std::pair<StringRef, int64_t> kNewestOpsets[] = {
    {"", 29}, {kClassical, 5}, {kPreview, 1}, {kMicrosoft, 1}};

constexpr StringLiteral kUpdate =
    "; update nn-mlir, or export the model for an older version";

namespace {
/// Finds a field that protobuf has set aside as unknown. Its lite runtime has
/// no reflection to walk a message with.
class FieldSearch {
public:
  explicit FieldSearch(const proto::Model &model) {
    note(model, "the model");
    for (const proto::Opset &opset : model.opsets())
      note(opset, "an opset");
    visit(model.graph());
    visitAll(model.functions());
  }

  /// Empty if there is none.
  std::string owner;
  uint32_t number = 0;

private:
  void note(const auto &message, const Twine &description) {
    const std::string &rest = message.unknown_fields();
    if (rest.empty() || !owner.empty())
      return;
    google::protobuf::io::CodedInputStream stream(
        reinterpret_cast<const uint8_t *>(rest.data()),
        static_cast<int>(rest.size()));
    number = stream.ReadTag() >> 3;
    owner = description.str();
  }

  void visitAll(const auto &messages) {
    for (const auto &message : messages)
      visit(message);
  }

  void visit(const proto::Function &function) {
    note(function, Twine("the function '") + function.name() + "'");
    for (const proto::Opset &opset : function.opsets())
      note(opset, "an opset");
    visitAll(function.defaults());
    visitAll(function.nodes());
  }

  void visit(const proto::Graph &graph) {
    note(graph, "a graph");
    visitAll(graph.inputs());
    visitAll(graph.outputs());
    visitAll(graph.initializers());
    visitAll(graph.sparse_initializers());
    visitAll(graph.nodes());
  }

  void visit(const proto::Node &node) {
    note(node, Twine("the ") + node.op_type() + " node '" + node.name() + "'");
    // That field is ours, and no file's.
    if (node.has_opset() && owner.empty()) {
      owner = "a node";
      number = proto::Node::kOpsetFieldNumber;
    }
    visitAll(node.attributes());
  }

  void visit(const proto::Attribute &attribute) {
    note(attribute, Twine("the attribute '") + attribute.name() + "'");
    visit(attribute.tensor());
    visit(attribute.sparse_tensor());
    visit(attribute.graph());
  }

  void visit(const proto::Port &port) {
    std::string description = "the input or output '" + port.name() + "'";
    const proto::TensorType &tensor = port.type().tensor();
    note(port, description);
    note(port.type(), "the type of " + description);
    note(tensor, "the type of " + description);
    note(tensor.shape(), "the shape of " + description);
    for (const proto::Axis &axis : tensor.shape().axes())
      note(axis, "an axis of " + description);
  }

  void visit(const proto::Tensor &tensor) {
    note(tensor, Twine("the constant '") + tensor.name() + "'");
    for (const proto::Setting &setting : tensor.external())
      note(setting, Twine("the external data of '") + tensor.name() + "'");
  }

  void visit(const proto::SparseTensor &tensor) {
    note(tensor, Twine("the constant '") + tensor.values().name() + "'");
    visit(tensor.values());
    visit(tensor.indices());
  }
};
} // namespace

LogicalResult checkFormat(const proto::Model &model, Location location) {
  if (model.ir_version() > kNewestIRVersion)
    return emitError(location)
           << "the model has IR version " << model.ir_version()
           << ", but the newest that is known is " << kNewestIRVersion
           << kUpdate;
  if (FieldSearch search(model); !search.owner.empty())
    return emitError(location)
           << search.owner << " has the unknown field " << search.number
           << ", so the file is damaged or of a newer ONNX" << kUpdate;
  return success();
}

LogicalResult checkOpset(const proto::Node &node, Location location) {
  for (auto [domain, newest] : kNewestOpsets)
    if (node.domain() == domain && node.opset() > newest)
      return emitError(location)
             << node.op_type() << " is of opset " << node.opset() << " of "
             << (domain.empty() ? "ai.onnx" : domain)
             << ", but the newest that is known is " << newest << kUpdate;
  return success();
}

} // namespace nn::onnx
