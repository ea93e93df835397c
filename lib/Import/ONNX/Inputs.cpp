#include "Inputs.h"

#include "nn/Dialect/IR/Limits.h"
#include "nn/Dialect/Shape/Symbols.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace nn::onnx {

LogicalResult checkPortType(const proto::Port &port, StringRef kind,
                            Location location) {
  auto diagnose = [&] {
    return emitError(location) << "the " << kind << " '" << port.name() << "' ";
  };
  const proto::PortType &type = port.type();
  if (type.has_sequence() || type.has_map() || type.has_maybe() ||
      type.has_sparse_tensor() || type.has_opaque())
    return diagnose() << "is a sequence, map, optional or sparse tensor, but a "
                      << "compiled model takes and gives only dense tensors";
  auto element = static_cast<DataType>(type.tensor().element());
  if (element == DataType::Undefined && kind == "output")
    return success();
  if (isHeldWider(element) || !getElementType(element, location.getContext()))
    return diagnose() << "has elements of " << getTypeName(element)
                      << ", which cannot enter or leave a compiled model";
  return success();
}

StringRef getSharedName(const proto::TensorShape &shape, size_t axis) {
  if (std::cmp_greater_equal(axis, shape.axes_size()))
    return {};
  StringRef name = shape.axes(axis).name();
  bool isRepeated = llvm::count_if(shape.axes(), [&](const proto::Axis &other) {
                      return other.name() == name;
                    }) > 1;
  bool isPlaceholder =
      llvm::none_of(name, llvm::isAlpha) ||
      llvm::is_contained({"none", "null", "unk", "unknown", "dynamic", "any"},
                         name.lower());
  return isRepeated || isPlaceholder ? StringRef() : name;
}

namespace {
class InputBuilder {
public:
  InputBuilder(GraphBuilder &b, const proto::Graph &graph,
               const ImportOptions &options)
      : b(b), graph(graph), options(options) {
    for (const proto::Tensor &tensor : graph.initializers())
      initialized.insert(tensor.name());
    for (const proto::SparseTensor &tensor : graph.sparse_initializers())
      initialized.insert(tensor.values().name());
  }

  FailureOr<Operands> build() {
    if (failed(checkNames()))
      return failure();
    for (const proto::Port &port : graph.inputs())
      noteFixedSizes(port);
    Operands inputs;
    for (const proto::Port &port : graph.inputs()) {
      FailureOr<Value> input = isOpen(port) ? buildInput(port) : Value();
      if (failed(input))
        return failure();
      inputs.push_back(*input);
    }
    return inputs;
  }

private:
  bool isOpen(const proto::Port &port) const {
    return !initialized.contains(port.name()) ||
           options.inputValues.contains(port.name());
  }

  LogicalResult checkNames() {
    llvm::SetVector<StringRef> names;
    for (const proto::Port &port : graph.inputs())
      if (isOpen(port) && !names.insert(port.name()))
        return b.emitError() << "two inputs are named '" << port.name() << "'";
    auto check = [&](StringRef flag, const auto &settings) -> LogicalResult {
      for (StringRef name : llvm::make_first_range(settings))
        if (failed(
                options.findName(b.getLoc(), flag, name, names.getArrayRef())))
          return failure();
      return success();
    };
    return success(succeeded(check("--input-shape", options.inputShapes)) &&
                   succeeded(check("--input-value", options.inputValues)));
  }

  void noteFixedSizes(const proto::Port &port) {
    auto given = options.inputShapes.find(port.name());
    if (given == options.inputShapes.end())
      return;
    for (auto [axis, size] : llvm::enumerate(given->second))
      if (StringRef name = getSharedName(port.type().tensor().shape(), axis);
          !name.empty() && size >= 0)
        fixedSizes.try_emplace(name, size);
  }

  Shape getDeclaredShape(const proto::TensorShape &declared) const {
    Shape shape;
    for (auto [index, axis] : llvm::enumerate(declared.axes()))
      shape.push_back(axis.has_size() && axis.size() >= 0
                          ? axis.size()
                          : fixedSizes.lookup_or(getSharedName(declared, index),
                                                 ShapedType::kDynamic));
    return shape;
  }

  /// Nothing if not even the rank is known.
  FailureOr<std::optional<Shape>> getShape(const proto::Port &port) const {
    const proto::TensorType &type = port.type().tensor();
    std::optional<Shape> shape;
    if (type.has_shape())
      shape = getDeclaredShape(type.shape());
    if (auto given = options.inputShapes.find(port.name());
        given != options.inputShapes.end()) {
      if (shape && failed(checkInputRank(b.getLoc(), port.name(), given->second,
                                         *shape)))
        return failure();
      shape = given->second;
    }
    if (shape && !isWithinLimits(*shape))
      return b.emitError() << "the input '" << port.name() << "' has the shape "
                           << formatInputShape(*shape)
                           << ", which is too large for "
                           << describeTensorLimits();
    return shape;
  }

  FailureOr<Value> buildInput(const proto::Port &port) {
    if (failed(checkPortType(port, "input", b.getLoc())))
      return failure();
    const proto::TensorType &declared = port.type().tensor();
    Type element = getElementType(static_cast<DataType>(declared.element()),
                                  b.getContext());
    FailureOr<std::optional<Shape>> shape = getShape(port);
    if (failed(shape))
      return failure();
    if (options.inputValues.contains(port.name()))
      return options.buildInputValue(b, port.name(), element, *shape);
    if (!*shape)
      return b.emitError() << "the model does not say how many axes the input '"
                           << port.name() << "' has; give its shape, as in "
                           << "--input-shape " << port.name() << "=?x3";
    // Exporters give one name to sizes that differ, so each has its own symbol.
    Dims dims = nameUnknownDims(b.getContext(), **shape);
    return Value(
        b.getBlock()->addArgument(getTensorType(dims, element),
                                  NameLoc::get(b.getStringAttr(port.name()))));
  }

  GraphBuilder &b;
  const proto::Graph &graph;
  const ImportOptions &options;
  llvm::StringSet<> initialized;
  // By the axes' shared names.
  llvm::DenseMap<StringRef, int64_t> fixedSizes;
};
} // namespace

FailureOr<Operands> buildInputs(GraphBuilder &b, const proto::Graph &graph,
                                const ImportOptions &options) {
  return InputBuilder(b, graph, options).build();
}

} // namespace nn::onnx
