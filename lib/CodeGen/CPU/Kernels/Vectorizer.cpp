#include "Vectorizer.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "nn/Dialect/IR/Ops.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

static bool isVector(Value value) { return isa<VectorType>(value.getType()); }

/// The maps that the lowerings make only pick coordinates, or are constant.
static Index evaluate(AffineExpr expr, ArrayRef<Index> coordinates) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return coordinates[dim.getPosition()];
  return cast<AffineConstantExpr>(expr).getValue();
}

Position Vectorizer::locate(OpOperand &operand) {
  return llvm::map_to_vector<4>(
      generic.getMatchingIndexingMap(&operand).getResults(),
      [&](AffineExpr expr) { return evaluate(expr, position); });
}

void Vectorizer::supply(Value tensor, Value vector) {
  for (OpOperand *input : generic.getDpsInputOperands())
    if (input->get() == tensor)
      supply(*input, vector);
}

void Vectorizer::supply(OpOperand &input, Value vector) {
  values[generic.getMatchingBlockArgument(&input)] = vector;
}

Value Vectorizer::getVector(Value scalar) {
  return b.splat(get(scalar), lanes);
}

Value Vectorizer::get(Value scalar) {
  if (Value known = values.lookup(scalar))
    return known;
  Value value = compute(scalar);
  return values[scalar] = value;
}

Value Vectorizer::compute(Value scalar) {
  if (auto argument = dyn_cast<BlockArgument>(scalar)) {
    OpOperand &operand = generic->getOpOperand(argument.getArgNumber());
    return loadAt(operand.get(),
                  linearize(locate(operand), dimsOf(operand.get())));
  }
  Operation *op = scalar.getDefiningOp();
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return loadChecked(extract.getTensor(), extract.getIndices(), {}, {});
  if (auto load = dyn_cast<nn::LoadOp>(op))
    return loadChecked(load.getSource(), load.getIndices(), load.getChecked(),
                       get(load.getOtherwise()));
  if (std::optional<Index> index = computeLinear(op))
    return index->perLane != 0 ? b.materialize(*index, lanes)
                               : b.materialize(*index);
  return computeLanewise(op);
}

Value Vectorizer::computeLanewise(Operation *op) {
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return get(operand); });
  Operation *copy = op->clone();
  if (llvm::any_of(operands, isVector)) {
    for (Value &operand : operands)
      operand = b.splat(operand, lanes);
    copy->getResult(0).setType(
        VectorType::get(lanes, op->getResult(0).getType()));
  }
  copy->setOperands(operands);
  return b.insert(copy)->getResult(0);
}

std::optional<Index> Vectorizer::getIndex(Value scalar) {
  if (auto known = indices.find(scalar); known != indices.end())
    return known->second;
  std::optional<Index> index = computeLinear(scalar.getDefiningOp());
  if (!index && !isVector(get(scalar)))
    index = get(scalar);
  return indices[scalar] = index;
}

std::optional<Index> Vectorizer::computeLinear(Operation *op) {
  if (!op || !op->getResult(0).getType().isIndex())
    return std::nullopt;
  if (auto constant = getConstantIntValue(op->getResult(0)))
    return Index(*constant);
  if (auto size = dyn_cast<DimOp>(op))
    return Index(size.getValue());
  if (auto index = dyn_cast<linalg::IndexOp>(op))
    return position[index.getDim()];
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, affine::AffineApplyOp>(
          op))
    return std::nullopt;

  Position operands;
  for (Value operand : op->getOperands()) {
    std::optional<Index> index = getIndex(operand);
    if (!index)
      return std::nullopt;
    operands.push_back(*index);
  }
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op)) {
    AffineExpr expr = apply.getMap().getResult(0);
    if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
      return operands[apply.getMap().getNumDims() + symbol.getPosition()];
    return evaluate(expr, operands);
  }
  if (isa<arith::AddIOp>(op))
    return operands[0] + operands[1];
  if (isa<arith::SubIOp>(op))
    return operands[0] - operands[1];
  if (operands[1].terms.empty() && operands[1].perLane == 0)
    return operands[0] * operands[1].constant;
  return std::nullopt;
}

Value Vectorizer::loadAt(Value tensor, const Index &offset) {
  Type element = elementTypeOf(tensor);
  auto type = VectorType::get(lanes, element);
  Value base = pointers.at(tensor);
  if (offset.perLane == 0)
    return b.load(element, base, offset);
  auto whole = [&] { return b.load(type, base, offset); };
  auto laneByLane = [&] {
    auto elements = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
      return b.load(element, base, offset.at(lane));
    });
    return b.op<vector::FromElementsOp>(type, elements);
  };
  if (offset.perLane == 1)
    return whole();
  // Near neighbours are picked from one wider load.
  if (int64_t step = offset.perLane.getStatic(); step > 1 && step <= 4) {
    Value span =
        b.load(VectorType::get((lanes - 1) * step + 1, element), base, offset);
    return b.op<vector::ShuffleOp>(
        span, span, llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
          return lane * step;
        }));
  }
  if (!isAlwaysAtMost(offset.perLane, 1) || offset.perLane.isStatic())
    return laneByLane();
  // A broadcast that only the run can tell from a plain read.
  return b.choose(b.isLess(offset.perLane - 1, 1), type, whole, laneByLane);
}

// Scalar loads, since gather instructions are no faster on most CPUs.
Value Vectorizer::gather(Value tensor, Value offsets) {
  Type element = elementTypeOf(tensor);
  Value base = pointers.at(tensor);
  // An empty tensor has no first element to stand in for those outside it.
  if (Dim count = dimsOf(tensor).product(); !count.isStatic())
    base = b.op<arith::SelectOp>(b.isLess(0, count), base,
                                 b.getData(std::string(sizeof(int64_t), 0)));
  auto elements = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
    return b.load(element, base, b.op<vector::ExtractOp>(offsets, lane));
  });
  return b.op<vector::FromElementsOp>(VectorType::get(lanes, element),
                                      elements);
}

Value Vectorizer::loadMasked(Value tensor, const Index &offset, Value mask,
                             Value otherwise) {
  Type element = elementTypeOf(tensor);
  auto masked = [&] {
    return b.op<LLVM::MaskedLoadOp>(
        otherwise.getType(), b.address(pointers.at(tensor), element, offset),
        mask, otherwise, getElementBytes(element));
  };
  if (b.isa.hasMaskedLoads && getElementBytes(element) >= 4)
    return masked();
  // Without the instruction it is a branch for each lane: keep it for the
  // edges.
  Value isWhole = b.op<vector::ReductionOp>(vector::CombiningKind::AND, mask);
  return b.choose(
      isWhole, otherwise.getType(), [&] { return loadAt(tensor, offset); },
      masked);
}

Value Vectorizer::loadChecked(Value tensor, ValueRange coordinates,
                              ArrayRef<int64_t> checked, Value otherwise) {
  // Widens a scalar only where its partner is a vector.
  auto match = [&](Value value, Value partner) {
    return isVector(partner) ? b.splat(value, lanes) : value;
  };
  Dims shape = dimsOf(tensor);
  Value inside;
  SmallVector<Value> masks, conditions;
  for (int64_t axis : checked) {
    Value coordinate = get(coordinates[axis]);
    Value here =
        b.op<arith::CmpIOp>(arith::CmpIPredicate::ult, coordinate,
                            match(b.materialize(shape[axis]), coordinate));
    (isVector(here) ? masks : conditions).push_back(here);
    if (inside) {
      inside = match(inside, here);
      here = b.op<arith::AndIOp>(inside, match(here, inside));
    }
    inside = here;
  }

  Index offset;
  SmallVector<Value> scattered;
  for (auto [coordinate, stride] : llvm::zip(coordinates, shape.getStrides())) {
    if (std::optional<Index> index = getIndex(coordinate)) {
      offset = offset + *index * stride;
    } else {
      Value factor = b.materialize(stride, lanes);
      scattered.push_back(b.op<arith::MulIOp>(get(coordinate), factor));
    }
  }

  bool isLinear = scattered.empty();
  if (isLinear && !inside)
    return loadAt(tensor, offset);
  // The conditions stay out of the mask. If half of a conjunction is always
  // false, LLVM 22 for x86 loads that half unmasked.
  if (isLinear && masks.size() == 1 && offset.perLane == 1 &&
      !elementTypeOf(tensor).isInteger(1)) {
    otherwise = b.splat(otherwise, lanes);
    auto load = [&] { return loadMasked(tensor, offset, masks[0], otherwise); };
    if (conditions.empty())
      return load();
    Value all = conditions.pop_back_val();
    for (Value condition : conditions)
      all = b.op<arith::AndIOp>(all, condition);
    return b.choose(all, otherwise.getType(), load, [&] { return otherwise; });
  }

  if (isLinear && !isVector(inside) && !shape.isStatic())
    return b.choose(
        inside, VectorType::get(lanes, elementTypeOf(tensor)),
        [&] { return b.splat(loadAt(tensor, offset), lanes); },
        [&] { return b.splat(otherwise, lanes); });

  // What is outside reads the tensor's first elements, and is then replaced.
  auto redirect = [&](Value offsets) {
    if (!inside)
      return offsets;
    return b.op<arith::SelectOp>(inside, offsets, b.zero(offsets.getType()));
  };
  Value loaded;
  if (isLinear && !isVector(inside) && offset.perLane.getStatic() >= 0) {
    Index start = redirect(b.materialize(offset));
    loaded = loadAt(tensor, start + Index::lane() * offset.perLane);
  } else {
    Value offsets = b.materialize(offset, lanes);
    for (Value part : scattered)
      offsets = b.op<arith::AddIOp>(offsets, part);
    loaded = gather(tensor, redirect(offsets));
  }
  if (!inside)
    return loaded;
  loaded = match(loaded, otherwise);
  return b.op<arith::SelectOp>(inside, loaded, match(otherwise, loaded));
}
