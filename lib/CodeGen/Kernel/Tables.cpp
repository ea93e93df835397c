#include "Tables.h"

#include "Packing.h"
#include "Window.h"

#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/HalfWeights.h"

using namespace mlir;
using namespace nn;
using namespace nn::kernel;

bool nn::kernel::readsRows(GatherOp op) {
  return std::cmp_equal(op.getAxis() + 2, rankOf(op)) &&
         dimsOf(op).dropBack(2).product() == 1 &&
         dimsOf(op.getIndices()).back() == 1 &&
         dimsOf(op.getInput()).back() == dimsOf(op).back();
}

Value nn::kernel::gatherFromPanels(GraphBuilder &b, Value panels, Value rows) {
  if (b.hasFailed())
    return {};
  int64_t columns = shapeOf(panels)[1];
  rows = b.reshape(rows, {dimsOf(rows).product(), 1});
  auto number = [&](int64_t value) {
    return b.integers(b.getI64Type(), {}, value);
  };
  rows =
      b.make<MinOp>(b.make<MaxOp>(b.convert(rows, b.getI64Type()), number(-1)),
                    number(shapeOf(panels)[0] * kPanelWidth));
  Value lanes = b.make<AndOp>(rows, number(kPanelWidth - 1));
  Value starts = b.make<AddOp>(
      b.make<MulOp>(b.make<SubOp>(rows, lanes), number(columns)), lanes);
  Value steps = b.make<MulOp>(b.convert(b.iota(columns, 1, 2), b.getI64Type()),
                              number(kPanelWidth));
  return b.make<GatherOp>(b.reshape(panels, {1, dimsOf(panels).product()}),
                          b.make<AddOp>(starts, steps), 1);
}

/// Whether the product has an output channel for each row of `table`, with its
/// weights.
static bool hasWeights(MatMulOp op, Value table) {
  ElementsAttr weights = getConstantElements(op.getRhs());
  int64_t rows = shapeOf(table).end()[-2], columns = shapeOf(table).back();
  bool isByRow = op.getTransposeRhs();
  if (!weights || op.getRhs().getType() !=
                      typeOf(table).clone(isByRow ? Shape{rows, columns}
                                                  : Shape{columns, rows}))
    return false;
  ConstantBytes own(getConstantElements(table)), other(weights);
  return llvm::all_of(llvm::seq(rows), [&](int64_t row) {
    return llvm::all_of(llvm::seq(columns), [&](int64_t column) {
      return own.at<uint32_t>(row * columns + column) ==
             other.at<uint32_t>(isByRow ? row * columns + column
                                        : column * rows + row);
    });
  });
}

void nn::kernel::shareTables(Operation *root) {
  // A row of the packing is slower to read, which only a large table repays.
  constexpr int64_t minElements = 1 << 18;
  SmallVector<MatMulOp> products;
  root->walk([&](MatMulOp op) { products.push_back(op); });
  root->walk([&](GatherOp op) {
    Value table = op.getInput();
    if (!getConstantElements(table) || !elementTypeOf(table).isF32() ||
        !readsRows(op) || countElements(shapeOf(table)) < minElements ||
        llvm::none_of(products, [&](MatMulOp product) {
          return hasWeights(product, table);
        }))
      return;
    GraphBuilder b(op);
    int64_t rows = shapeOf(table).end()[-2], columns = shapeOf(table).back();
    Value packed =
        packByTap(b, {b.reshape(table, {1, 1, rows, 1, 1, columns})}).values;
    packed =
        b.reshape(packed, {ceilDiv(rows, kPanelWidth), columns, kPanelWidth});
    op.replaceAllUsesWith(
        b.reshape(gatherFromPanels(b, packed, op.getIndices()), dimsOf(op)));
    op.erase();
  });
}

void nn::kernel::narrowTable(GatherOp op) {
  GraphBuilder b(op);
  Value table = op.getInput();
  FloatType narrow = table.hasOneUse() ? findExactHalf(table) : nullptr;
  if (!narrow)
    return;
  // No graph op takes bfloat16, so its bits stand in.
  Type stored = narrow.isF16() ? Type(narrow) : b.getI16Type();
  ConstantBytes data(getConstantElements(roundConstant(b, table, narrow)));
  Value bits = b.constant(typeOf(table).clone(stored), data.bytes());
  Value picked =
      clone(b, op, op.getType().clone(stored), {bits, op.getIndices()})
          ->getResult(0);
  if (narrow.isF16()) {
    picked = b.convert(picked, b.getF32Type());
  } else {
    picked = b.convert(picked, b.getI32Type());
    picked = b.makeAs<BitcastOp>(
        b.getF32Type(), b.make<ShiftLeftOp>(picked, b.like(picked, 16)));
  }
  op.replaceAllUsesWith(picked);
  op.erase();
}
