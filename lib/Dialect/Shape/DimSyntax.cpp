// Sizes as attributes, and as text.

#include "DimSyntax.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace nn;

Attribute nn::getDimsAttr(MLIRContext *context, const Dims &dims) {
  if (dims.isStatic())
    return DenseI64ArrayAttr::get(context, dims.getStatic());
  return DimsAttr::get(context, dims);
}

Attribute nn::getDimAttr(MLIRContext *context, Dim dim) {
  if (dim.isStatic())
    return Builder(context).getI64IntegerAttr(dim.getStatic());
  return DimsAttr::get(context, dim);
}

bool nn::isDimAttr(Attribute attribute) {
  if (auto list = dyn_cast<DimsAttr>(attribute))
    return list.getDims().size() == 1;
  auto integer = dyn_cast<IntegerAttr>(attribute);
  return integer && integer.getType().isSignlessInteger(64);
}

Dims nn::getDims(Attribute attribute) {
  if (auto list = dyn_cast<DimsAttr>(attribute))
    return list.getDims();
  if (auto integer = dyn_cast<IntegerAttr>(attribute))
    return {integer.getInt()};
  return cast<DenseI64ArrayAttr>(attribute).asArrayRef();
}

namespace {
class DimParser {
public:
  explicit DimParser(AsmParser &parser) : parser(parser) {}

  ParseResult parseList(AsmParser::Delimiter delimiter, Dims &dims) {
    return parser.parseCommaSeparatedList(
        delimiter, [&] { return parseSum(dims.emplace_back()); });
  }

  ParseResult parseSum(Dim &sum) {
    for (int64_t sign = 1; sign != 0; sign = parseSign()) {
      Dim product = sign;
      do {
        Dim factor;
        if (parseFactor(factor))
          return failure();
        product *= factor;
      } while (succeeded(parser.parseOptionalStar()));
      sum += product;
    }
    return sum.isKnown() ? success() : refuse("this size is too large");
  }

private:
  static constexpr int kMaxDepth = 256;

  ParseResult refuse(const Twine &message) {
    return parser.emitError(parser.getCurrentLocation(), message);
  }

  int64_t parseSign() {
    if (succeeded(parser.parseOptionalPlus()))
      return 1;
    return succeeded(parser.parseOptionalMinus()) ? -1 : 0;
  }

  ParseResult parseFactor(Dim &factor) {
    StringRef name;
    int64_t number = 0;
    if (failed(parser.parseOptionalKeyword(&name))) {
      if (parser.parseInteger(number))
        return failure();
      factor = number;
      return success();
    }
    if (name.drop_front().getAsInteger(10, number))
      return parseCall(name, factor);
    if ((name[0] != 's' && name[0] != 'v') || number > kMaxDimension)
      return refuse("'" + name + "' is not a symbol, such as s0 or v1");
    DimUniquer &sizes =
        parser.getContext()->getOrLoadDialect<NNDialect>()->sizes;
    sizes.nextSymbol = std::max<int64_t>(sizes.nextSymbol, number + 1);
    factor =
        sizes
            .getSymbol(name[0] == 's' ? Atom::Kind::Size : Atom::Kind::Value,
                       number)
            ->asDim();
    return success();
  }

  ParseResult parseCall(StringRef name, Dim &result) {
    auto *function = llvm::StringSwitch<Dim (*)(Dim, Dim)>(name)
                         .Case("div", floorDiv)
                         .Case("min", minOf)
                         .Case("max", maxOf)
                         .Case("broadcast", broadcastDim)
                         .Default(nullptr);
    if (!function)
      return refuse("'" + name + "' is not div, min, max or broadcast");
    if (++depth > kMaxDepth)
      return refuse("this size is nested too deeply");
    Dims operands;
    if (parseList(AsmParser::Delimiter::Paren, operands))
      return failure();
    --depth;
    if (operands.size() < 2)
      return refuse("'" + name + "' needs two operands");
    result = operands[0];
    for (Dim operand : operands.dropFront())
      result = function(result, operand);
    return success();
  }

  AsmParser &parser;
  int depth = 0;
};
} // namespace

static void printList(AsmPrinter &printer, const Dims &dims) {
  llvm::interleaveComma(dims, printer, [&](Dim dim) { printer << dim.str(); });
}

Attribute DimsAttr::parse(AsmParser &parser, Type) {
  Dims dims;
  if (DimParser(parser).parseList(AsmParser::Delimiter::LessGreater, dims))
    return {};
  return get(parser.getContext(), dims);
}

void DimsAttr::print(AsmPrinter &printer) const {
  printer << "<";
  printList(printer, getDims());
  printer << ">";
}

ParseResult nn::parseDims(AsmParser &parser, Attribute &dims) {
  Dims list;
  if (DimParser(parser).parseList(AsmParser::Delimiter::Square, list))
    return failure();
  dims = getDimsAttr(parser.getContext(), list);
  return success();
}

void nn::printDims(AsmPrinter &printer, Operation *, Attribute dims) {
  printer << "[";
  printList(printer, getDims(dims));
  printer << "]";
}

ParseResult nn::parseDim(AsmParser &parser, Attribute &dim) {
  Dim value;
  if (DimParser(parser).parseSum(value))
    return failure();
  dim = getDimAttr(parser.getContext(), value);
  return success();
}

void nn::printDim(AsmPrinter &printer, Operation *, Attribute dim) {
  printList(printer, getDims(dim));
}
