#include "Procedure.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace nn;

Procedure::Procedure(LinalgBuilder &b, RankedTensorType type, Value initial)
    : b(b), guard(b) {
  Type element = getStorageType(type.getElementType());
  op = ProcedureOp::create(b, type.clone(element), initial);
  b.createBlock(&op.getRegion())
      ->addArgument(MemRefType::get(type.getShape(), element), b.getLoc());
}

Value Procedure::load(ValueRange position) {
  return b.op<memref::LoadOp>(op.getBody()->getArgument(0), position);
}

void Procedure::store(Value value, ValueRange position) {
  memref::StoreOp::create(b, value, op.getBody()->getArgument(0), position);
}

Value Procedure::isBelow(Value index, Value size) {
  return b.op<arith::CmpIOp>(arith::CmpIPredicate::ult, index, size);
}

void Procedure::when(Value condition, function_ref<void()> body) {
  auto branch = scf::IfOp::create(b, condition, /*withElseRegion=*/false);
  OpBuilder::InsertionGuard outer(b);
  b.setInsertionPointToStart(branch.thenBlock());
  body();
}

void Procedure::forEach(Value begin, Value end,
                        function_ref<void(Value)> body) {
  auto loop = scf::ForOp::create(b, begin, end, b.index(1));
  OpBuilder::InsertionGuard outer(b);
  b.setInsertionPointToStart(loop.getBody());
  body(loop.getInductionVar());
}

void Procedure::forEachPosition(const Dims &shape,
                                function_ref<void(ValueRange)> body) {
  if (shape.empty())
    return body({});
  forEachPosition(shape.dropBack(), [&](ValueRange outer) {
    Value zero = b.index(0);
    forEach(zero, b.index(shape.back()), [&](Value i) {
      Values position(outer);
      position.push_back(i);
      body(position);
    });
  });
}

Procedure::Values Procedure::repeat(ValueRange initial,
                                    function_ref<Value(ValueRange)> goesOn,
                                    function_ref<Values(ValueRange)> step) {
  auto loop =
      scf::WhileOp::create(b, initial.getTypes(), initial, nullptr, nullptr);
  OpBuilder::InsertionGuard outer(b);
  b.setInsertionPointToEnd(loop.getBeforeBody());
  scf::ConditionOp::create(b, goesOn(loop.getBeforeArguments()),
                           loop.getBeforeArguments());
  b.setInsertionPointToEnd(loop.getAfterBody());
  scf::YieldOp::create(b, step(loop.getAfterArguments()));
  return loop.getResults();
}
