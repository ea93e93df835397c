#include "Scope.h"

#include "nn/Builders/Shapes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace nn::onnx {

namespace {
/// ONNX's numbers for the types of attributes.
enum AttributeType : uint8_t {
  Real = 1,
  Integer = 2,
  Text = 3,
  DenseTensor = 4,
  Reals = 6,
  Integers = 7,
  Texts = 8,
};
} // namespace

static int64_t clampInteger(int64_t value) {
  return std::clamp(value, -kMaxSizeValue, kMaxSizeValue);
}

bool Node::has(StringRef name) const {
  return llvm::any_of(source.attributes(), [&](const proto::Attribute &given) {
    return given.name() == name;
  });
}

void Node::ignore(ArrayRef<StringRef> names) const {
  for (StringRef name : names)
    findAttribute(name);
}

const proto::Attribute *Node::findAttribute(StringRef name) const {
  getReadTracker().markAttribute(name);
  for (const proto::Attribute &attribute : source.attributes())
    if (attribute.name() == name)
      return &attribute;
  return nullptr;
}

const proto::Attribute *Node::findAttribute(StringRef name, int type,
                                            StringRef description) {
  const proto::Attribute *attribute = findAttribute(name);
  if (!attribute || attribute->type() == type)
    return attribute;
  refuse() << "the attribute '" << name << "' must be " << description;
  return nullptr;
}

LogicalResult Node::require(StringRef name) {
  if (has(name))
    return success();
  return refuse() << "needs the attribute '" << name << "'";
}

int64_t Node::getExactInt(StringRef name, int64_t otherwise) {
  const proto::Attribute *found = findAttribute(name, Integer, "an integer");
  return found ? found->integer() : otherwise;
}

Shape Node::getExactInts(StringRef name) {
  const proto::Attribute *found =
      findAttribute(name, Integers, "a list of integers");
  return found ? llvm::to_vector(found->integers()) : Shape();
}

int64_t Node::getInt(StringRef name, int64_t otherwise) {
  return clampInteger(getExactInt(name, otherwise));
}

Shape Node::getInts(StringRef name, ArrayRef<int64_t> otherwise) {
  return has(name) ? llvm::map_to_vector(getExactInts(name), clampInteger)
                   : Shape(otherwise);
}

float Node::getFloat(StringRef name, float otherwise) {
  const proto::Attribute *found = findAttribute(name, Real, "a float");
  return found ? found->real() : otherwise;
}

SmallVector<float> Node::getFloats(StringRef name) {
  const proto::Attribute *found =
      findAttribute(name, Reals, "a list of floats");
  return found ? llvm::to_vector(found->reals()) : SmallVector<float>();
}

StringRef Node::getString(StringRef name, StringRef otherwise) {
  const proto::Attribute *found = findAttribute(name, Text, "a string");
  return found ? StringRef(found->text()) : otherwise;
}

SmallVector<StringRef> Node::getStrings(StringRef name) {
  const proto::Attribute *found =
      findAttribute(name, Texts, "a list of strings");
  return found ? llvm::to_vector_of<StringRef>(found->texts())
               : SmallVector<StringRef>();
}

StringRef Node::getChoice(StringRef name, ArrayRef<StringRef> choices) {
  StringRef choice = getString(name, choices.front());
  if (llvm::is_contained(choices, choice))
    return choice;
  refuse() << name << " \"" << choice << "\" is not supported ("
           << llvm::join(choices.drop_back(), ", ")
           << (choices.size() > 1 ? " and " : "") << choices.back()
           << (choices.size() > 1 ? " are)" : " is)");
  return choices.front();
}

Type Node::getElement(StringRef name, DataType otherwise) {
  auto type =
      static_cast<DataType>(getInt(name, static_cast<int64_t>(otherwise)));
  Type element = getElementType(type, getContext());
  if (!element)
    refuse() << "the type " << getTypeName(type) << " is not supported";
  return element;
}

Operand Node::getTensor(StringRef name) {
  const proto::Attribute *found = findAttribute(name);
  if (found && !found->has_sparse_tensor())
    found = findAttribute(name, DenseTensor, "a tensor");
  if (!found)
    return {};
  ImportState &state = scope.getState();
  Operand constant = found->has_sparse_tensor()
                         ? state.tensors.read(*this, found->sparse_tensor())
                         : state.tensors.read(*this, found->tensor());
  if (!constant.tensor)
    refuse() << "cannot read the attribute '" << name << "'";
  return constant;
}

} // namespace nn::onnx
