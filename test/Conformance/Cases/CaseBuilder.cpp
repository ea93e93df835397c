#include "CaseBuilder.h"

#include "Dialect/IR/Number.h"
#include "mlir/AsmParser/AsmParser.h"
#include "nn/Dialect/Shape/Symbols.h"
#include "nn/Dialect/Utils/Quantization.h"

using namespace mlir;
using namespace nn;
using namespace nn::conformance;
namespace json = llvm::json;

/// Keeps a case quick, whatever sizes a rule names.
constexpr int64_t kMostElements = 1 << 18;

CaseBuilder::CaseBuilder(const Claim &claim, const Choices &given,
                         std::mt19937 *random)
    : b(UnknownLoc::get(claim.element.getContext()),
        claim.element.getContext()),
      claim(claim), function(func::FuncOp::create(b.getLoc(), kModelFunction,
                                                  b.getFunctionType({}, {}))),
      given(given), random(random), element(claim.element) {
  b.setInsertionPointToEnd(function->addEntryBlock());
  isQuantizedCase = (element.isInteger(8) || element.isSignlessInteger(16)) &&
                    !whether("plain integers");
}

size_t CaseBuilder::choose(StringRef parameter, size_t count) {
  auto [choice, isNew] = choices.try_emplace(parameter.str(), 0, count);
  if (auto known = given.find(parameter.str()); known != given.end())
    choice->second.index = known->second.index % count;
  else if (isNew && random)
    choice->second.index = (*random)() % count;
  return choice->second.index;
}

/// The least and the greatest sizes that a bound admits, or all that it lists.
static Shape getEnds(const Bound &bound) {
  Shape ends(bound.values.begin(), bound.values.end());
  if (bound.min > 0 || bound.multiple > 1)
    ends.push_back(
        llvm::alignTo(std::max<int64_t>(bound.min, 1), bound.multiple));
  if (bound.max != INT64_MAX)
    ends.push_back(bound.max / bound.multiple * bound.multiple);
  return ends;
}

static void addNew(Shape &values, const Shape &more) {
  for (int64_t value : more)
    if (value > 0 && value <= kMostElements &&
        !llvm::is_contained(values, value))
      values.push_back(value);
}

int64_t CaseBuilder::size(StringRef parameter, Shape values) {
  const ShapeBounds &bounds = claim.rule.shapes;
  for (const ShapePattern &pattern :
       llvm::concat<const ShapePattern>(bounds.inputs, ArrayRef(bounds.output)))
    for (const Bound &bound : pattern.value_or(std::vector<Bound>()))
      addNew(values, getEnds(bound));
  return values[choose(parameter, values.size())];
}

Dim CaseBuilder::axis(StringRef parameter, const Shape &values) {
  int64_t value = size(parameter, values);
  if (!whether("dynamic sizes"))
    return value;
  Dim symbol = makeSizeSymbol(b.getContext());
  // It grows, shrinks, and at last makes the tensors empty.
  int64_t last = symbolValues.empty() ? 0 : value;
  symbolValues[symbol.getSymbol()] = {value, value + 3, value + 1, last};
  return symbol;
}

Shape CaseBuilder::filterSize(std::vector<Shape> values) {
  if (const ShapePattern &bounds = claim.rule.shapes.filter) {
    Shape heights{3}, widths{3};
    addNew(heights, getEnds(bounds->front()));
    addNew(widths, getEnds(bounds->back()));
    for (int64_t height : heights)
      for (int64_t width : widths)
        if (!llvm::is_contained(values, Shape{height, width}))
          values.push_back({height, width});
    llvm::erase_if(values, [&](const Shape &size) {
      return !llvm::equal(*bounds, size, std::mem_fn(&Bound::admits));
    });
  }
  return values.empty() ? Shape{1, 1} : pick("filter", values);
}

int64_t CaseBuilder::groups(Shape values) {
  addNew(values, getEnds(claim.rule.shapes.groups));
  return size("groups", values);
}

const json::Value *CaseBuilder::pickAllowed(StringRef name) {
  auto allowed = claim.rule.attributes.find(name.str());
  return allowed == claim.rule.attributes.end()
             ? nullptr
             : &allowed->second[choose(name, allowed->second.size())];
}

Shape CaseBuilder::integers(StringRef name, const std::vector<Shape> &values) {
  Shape list;
  if (const json::Value *allowed = pickAllowed(name); !allowed)
    list = pick(name, values);
  else if (const json::Array *numbers = allowed->getAsArray())
    for (const json::Value &number : *numbers)
      list.push_back(number.getAsInteger().value_or(0));
  attributes.set(name, b.getDenseI64ArrayAttr(list));
  return list;
}

int64_t CaseBuilder::integer(StringRef name, const Shape &values) {
  const json::Value *allowed = pickAllowed(name);
  int64_t value = allowed ? allowed->getAsInteger().value_or(0)
                          : values[choose(name, values.size())];
  attributes.set(name, b.getI64IntegerAttr(value));
  return value;
}

double CaseBuilder::real(StringRef name, const std::vector<double> &values) {
  const json::Value *allowed = pickAllowed(name);
  double value =
      allowed ? allowed->getAsNumber().value_or(0) : pick(name, values);
  attributes.set(name, b.getF32FloatAttr(value));
  return value;
}

bool CaseBuilder::flag(StringRef name) {
  const json::Value *allowed = pickAllowed(name);
  bool isSet = allowed ? allowed->getAsBoolean() == true : whether(name);
  if (isSet)
    attributes.set(name, b.getUnitAttr());
  return isSet;
}

std::string CaseBuilder::word(StringRef name, StringRef kind,
                              const std::vector<std::string> &values) {
  const json::Value *allowed = pickAllowed(name);
  std::string value =
      allowed ? allowed->getAsString().value_or("").str() : pick(name, values);
  if (Attribute parsed = parseAttribute(
          ("#nn<" + kind + " " + value + ">").str(), b.getContext()))
    attributes.set(name, parsed);
  return value;
}

void CaseBuilder::sizes(StringRef name, const Dims &computed) {
  const json::Value *allowed = pickAllowed(name);
  if (allowed && allowed->getAsArray())
    integers(name, {});
  else
    attributes.set(name, getDimsAttr(b.getContext(), computed));
}

/// Wide enough for every activation to clamp, and with a zero point that is
/// not in the middle.
Interval CaseBuilder::getUsualRange() const {
  if (!isPlainInteger())
    return {-7, 9};
  return element.isUnsignedInteger() ? Interval{0, 255} : Interval{-128, 127};
}

Type CaseBuilder::getQuantizedType(Type storage, Interval range) {
  auto type = Quantization::storedAs(cast<IntegerType>(storage));
  double low = std::min(range.low, 0.0), high = std::max(range.high, 0.0);
  if (storage.isInteger(8)) {
    type.scales = {float((high - low) / 255)};
    type.zeroPoints = {type.min - std::lround(low / type.getScale())};
  } else {
    type.scales = {float(std::max(-low, high) / type.max)};
  }
  return type.getType();
}

Type CaseBuilder::getCaseType(Interval range) {
  return isQuantizedCase ? getQuantizedType(element, range) : element;
}

static Interval getStoredRange(Type type, Interval range) {
  std::optional<Quantization> levels = Quantization::of(type);
  if (!levels && !type.isInteger())
    return range;
  Interval limits{type.isInteger(1) || type.isUnsignedInteger() ? 0 : -INFINITY,
                  type.isInteger(1) ? 1 : INFINITY};
  if (levels) {
    limits = {double(levels->min), double(levels->max)};
    for (double *end : {&range.low, &range.high})
      *end = *end / levels->getScale() + levels->getZeroPoint();
  }
  return {std::max(std::ceil(range.low), limits.low),
          std::min(std::floor(range.high), limits.high)};
}

Value CaseBuilder::addArgument(Type type, const Dims &shape, Interval range) {
  range = getStoredRange(type, range);
  CaseInput &input = inputs.emplace_back(range.low, range.high);
  input.shapes.resize(kRunsOfACase);
  for (auto [run, sizes] : llvm::enumerate(input.shapes))
    for (Dim size : shape)
      sizes.push_back(size.isStatic() ? size.getStatic()
                                      : symbolValues.at(size.getSymbol())[run]);
  if (countElements(input.shapes.front()) > kMostElements)
    b.fail() << "an input is too large";
  return function->front().addArgument(getTensorType(shape, type), b.getLoc());
}

Value CaseBuilder::constant(Type type, const Dims &shape, Interval range) {
  if (shape.product().getStatic() > kMostElements)
    b.fail() << "a constant is too large";
  if (b.hasFailed())
    return {};
  range = getStoredRange(type, range);
  std::optional<Quantization> levels = Quantization::of(type);
  Type stored = levels ? levels->storage : type;
  RankedTensorType tensor = getTensorType(shape, type);
  std::mt19937 draw(tensor.getNumElements());
  std::uniform_real_distribution<double> values(range.low, range.high);
  return b.constant(
      tensor, makeNumbers(tensor.clone(stored), [&](int64_t) {
        return Number(b.getF64Type(), values(draw)).convert(stored);
      }));
}

Value CaseBuilder::inputOf(Type type, const Dims &shape, Interval range) {
  return dequantize(b, addArgument(type, shape, range));
}

Value CaseBuilder::input(const Dims &shape, Interval range) {
  return inputOf(getCaseType(range), shape, range);
}

Value CaseBuilder::operand(StringRef name, const Dims &shape, Interval range) {
  if (!shape.isStatic() || whether((name + " is an input").str()))
    return input(shape, range);
  return dequantize(b, constant(getCaseType(range), shape, range));
}

void CaseBuilder::addWeights(SmallVectorImpl<Value> &operands,
                             const Dims &shape, int64_t channelAxis,
                             int64_t depth) {
  // Results then spread as widely as the inputs.
  double most = isPlainInteger() ? 100 : 2 / std::sqrt(depth);
  Interval range{-most, most}, biasRange{-3, 3};
  Dims channels{shape[channelAxis]};
  bool hasBias = !whether("no bias");
  if (!isQuantizedCase) {
    operands.push_back(operand("the filter", shape, range));
    if (hasBias)
      operands.push_back(isPlainInteger()
                             ? constant(b.getI32Type(), channels, range)
                             : operand("the bias", channels, biasRange));
    return;
  }

  // As in TFLite, only unsigned weights have a zero point.
  bool isUnsigned = element.isUnsignedInteger();
  auto filter = Quantization::storedAs(b.getIntegerType(8));
  filter.scales = {float(most / 127)};
  if (isUnsigned)
    filter = *Quantization::of(getCaseType({-most * 0.75, most}));
  bool isInput = !element.isInteger(16) && whether("the filter is an input");
  if (!isUnsigned && !isInput && !whether("one scale")) {
    filter.axis = channelAxis;
    for (int64_t i : llvm::seq<int64_t>(1, channels[0].getStatic()))
      filter.scales.push_back(float(filter.scales[0] / (1 + i % 3)));
    filter.zeroPoints.assign(filter.scales.size(), 0);
  }
  operands.push_back(
      isInput ? inputOf(filter.getType(), shape, range)
              : dequantize(b, constant(filter.getType(), shape, range)));
  if (!hasBias || b.hasFailed())
    return;
  auto bias = Quantization::storedAs(b.getI32Type());
  bias.scales = filter.scales;
  for (double &scale : bias.scales)
    scale =
        float(scale * Quantization::of(function->getArgument(0))->getScale());
  bias.zeroPoints.assign(bias.scales.size(), 0);
  if (filter.axis)
    bias.axis = 0;
  operands.push_back(
      dequantize(b, constant(bias.getType(), channels, biasRange)));
}

Value CaseBuilder::create(Type result, ValueRange operands) {
  if (b.hasFailed())
    return {};
  Operation *op = b.create(b.getLoc(), b.getStringAttr(claim.op), operands,
                           RankedTensorType::get({}, result), attributes);
  SizeRules rules;
  FailureOr<Dims> shape = failure();
  if (succeeded(cast<GraphOp>(op).verifyDefinition()))
    shape = cast<GraphOp>(op).inferShape(rules);
  if (failed(shape) || shape->product().getStatic() > kMostElements)
    return {};
  op->getResult(0).setType(getTensorType(*shape, result));
  bool fits = succeeded(op->getName().verifyInvariants(op)) &&
              claim.rule.shapes.findExcess(op).empty();
  return fits ? op->getResult(0) : Value();
}

void CaseBuilder::apply(ValueRange operands, std::optional<Interval> range) {
  Value result = create(isQuantizedCase ? b.getF32Type() : element, operands);
  if (result && isQuantizedCase)
    result = quantize(b, result,
                      range ? getCaseType(*range)
                            : elementTypeOf(function->getArgument(0)));
  finishWith(result);
}

void CaseBuilder::applyAs(Type result, ValueRange operands) {
  finishWith(create(result, operands));
}

void CaseBuilder::finishWith(Value result) {
  if (!result)
    return;
  func::ReturnOp::create(b, result);
  function->setType(b.getFunctionType(function->front().getArgumentTypes(),
                                      result.getType()));
}
