#include "mlir/Interfaces/FunctionImplementation.h"
#include "nn/Dialect/IR/Ops.h"

using namespace mlir;
using namespace nn;

template <typename Op>
static ParseResult parseFunction(OpAsmParser &parser, OperationState &state) {
  auto makeType = [](Builder &builder, ArrayRef<Type> arguments,
                     ArrayRef<Type> results,
                     function_interface_impl::VariadicFlag, std::string &) {
    return builder.getFunctionType(arguments, results);
  };
  return function_interface_impl::parseFunctionOp(
      parser, state, /*allowVariadic=*/false,
      Op::getFunctionTypeAttrName(state.name), makeType,
      Op::getArgAttrsAttrName(state.name), Op::getResAttrsAttrName(state.name));
}

template <typename Op>
static void printFunction(OpAsmPrinter &printer, Op op) {
  function_interface_impl::printFunctionOp(
      printer, op, /*isVariadic=*/false, op.getFunctionTypeAttrName(),
      op.getArgAttrsAttrName(), op.getResAttrsAttrName());
}

static LogicalResult verifyYield(FunctionOpInterface op) {
  auto yield = dyn_cast<YieldOp>(op.front().getTerminator());
  if (!yield || yield.getOperandTypes() != op.getResultTypes())
    return op.emitOpError("must end by yielding values of its result types");
  return success();
}

ParseResult RegionOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseFunction<RegionOp>(parser, state);
}
void RegionOp::print(OpAsmPrinter &printer) { printFunction(printer, *this); }
LogicalResult RegionOp::verifyRegions() { return verifyYield(*this); }

ParseResult ScheduleOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseFunction<ScheduleOp>(parser, state);
}
void ScheduleOp::print(OpAsmPrinter &printer) { printFunction(printer, *this); }
LogicalResult ScheduleOp::verifyRegions() { return verifyYield(*this); }

LogicalResult DeviceOp::verify() {
  if (getName() == kCpuDevice)
    return emitOpError() << "cannot take the CPU's name, '" << kCpuDevice
                         << "'";
  for (NamedAttribute option : getOptions())
    if (!isa<StringAttr>(option.getValue()))
      return emitOpError() << "option " << option.getName()
                           << " must be a string";
  return success();
}

LogicalResult StepOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto region =
      symbols.lookupNearestSymbolFrom<RegionOp>(*this, getCalleeAttr());
  if (!region)
    return emitOpError() << getCalleeAttr() << " is not a region";
  if (getOperandTypes() != region.getArgumentTypes() ||
      getResultTypes() != region.getResultTypes())
    return emitOpError() << "does not match its region's type, "
                         << region.getFunctionType();
  return success();
}
