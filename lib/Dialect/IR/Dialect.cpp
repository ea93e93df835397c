#include "Dialect/Shape/DimSyntax.h"

#include "mlir/IR/DialectImplementation.h"
#include "nn/Dialect/IR/Ops.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nn;

// A constant's type is written only where it is not that of its data.
static ParseResult parseConstantType(OpAsmParser &parser, ElementsAttr value,
                                     Type &type) {
  type = value.getType();
  return succeeded(parser.parseOptionalArrow()) ? parser.parseType(type)
                                                : success();
}

static void printConstantType(OpAsmPrinter &printer, Operation *,
                              ElementsAttr value, Type type) {
  if (type != value.getType())
    printer << "-> " << type;
}

#include "nn/Dialect/IR/Dialect.cpp.inc"
#include "nn/Dialect/IR/Enums.cpp.inc"
#include "nn/Dialect/IR/Interfaces.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "nn/Dialect/IR/Attributes.cpp.inc"

#define GET_OP_CLASSES
#include "nn/Dialect/IR/Ops.cpp.inc"

void NNDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "nn/Dialect/IR/Attributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "nn/Dialect/IR/Ops.cpp.inc"
      >();
}

Operation *NNDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                          Type type, Location loc) {
  auto elements = dyn_cast<ElementsAttr>(value);
  if (!elements)
    return nullptr;
  return ConstantOp::create(builder, loc, type, elements);
}
