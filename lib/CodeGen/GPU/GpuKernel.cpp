#include "GpuKernel.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nn;

template <typename Op>
static Int combine(Int x, int64_t y) {
  Value constant = arith::ConstantIntOp::create(*x.b, y, 32);
  return {x.b, x.b->createOrFold<Op>(x.value, constant)};
}

Int Int::operator+(Int other) const {
  return {b, b->createOrFold<arith::AddIOp>(value, other.value)};
}
Int Int::operator+(int64_t other) const {
  return combine<arith::AddIOp>(*this, other);
}
Int Int::operator*(int64_t other) const {
  return combine<arith::MulIOp>(*this, other);
}
Int Int::operator/(int64_t other) const {
  return combine<arith::DivUIOp>(*this, other);
}
Int Int::operator%(int64_t other) const {
  return combine<arith::RemUIOp>(*this, other);
}
Value Int::operator<(int64_t other) const {
  Value bound = arith::ConstantIntOp::create(*b, other, 32);
  return b->createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ult, value,
                                        bound);
}

/// A boolean is a byte in memory.
static Type getFlatType(Value tensor) {
  Type element = elementTypeOf(tensor);
  if (!element.isFloat())
    element =
        IntegerType::get(tensor.getContext(), 8 * getElementBytes(element));
  return MemRefType::get(countElements(shapeOf(tensor)), element);
}

GpuKernel::GpuKernel(gpu::GPUModuleOp module, StringRef name,
                     kernel::KernelOp source, ValueRange tensors)
    : ImplicitLocOpBuilder(source.getLoc(), source.getContext()),
      KernelParts(kernel::getParts(source)) {
  auto types = llvm::map_to_vector(tensors, getFlatType);
  types.push_back(getFlatType(source));
  setInsertionPointToEnd(module.getBody());
  function = gpu::GPUFuncOp::create(*this, name, getFunctionType(types, {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), getUnitAttr());
  function.setKnownBlockSize(ArrayRef<int32_t>{kGpuThreads, 1, 1});
  for (auto [tensor, memory] : llvm::zip(tensors, function.getArguments()))
    memories[tensor] = memory;
  output = function.getArgument(tensors.size());

  setInsertionPointToEnd(&function.front());
  setInsertionPoint(gpu::ReturnOp::create(*this));
  auto narrow = [&](Value id) {
    return Int{this, op<arith::IndexCastUIOp>(getI32Type(), id)};
  };
  group = narrow(op<gpu::BlockIdOp>(gpu::Dimension::x));
  thread = narrow(op<gpu::ThreadIdOp>(gpu::Dimension::x));
}

Int GpuKernel::number(int64_t value) {
  return {this, op<arith::ConstantIntOp>(value, 32)};
}

Value GpuKernel::zero(Type type) {
  return op<arith::ConstantOp>(getZeroAttr(type));
}

GpuKernel::Position GpuKernel::split(Int offset, ArrayRef<int64_t> shape) {
  Position position(shape.size(), offset);
  for (int64_t axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    position[axis] = axis > 0 || shape[0] == 1 ? offset % shape[axis] : offset;
    offset = offset / shape[axis];
  }
  return position;
}

void GpuKernel::when(Value condition, function_ref<void()> body) {
  auto branch = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  body();
}

GpuKernel::Values GpuKernel::loop(int64_t count, ValueRange initial,
                                  function_ref<Values(Int, Values)> body) {
  if (count == 1)
    return body(number(0), initial);
  Position bounds{number(0), number(count), number(1)};
  auto loop = scf::ForOp::create(
      *this, bounds[0].value, bounds[1].value, bounds[2].value, initial,
      [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToEnd(loop.getBody());
  scf::YieldOp::create(*this, body({this, loop.getInductionVar()},
                                   Values(loop.getRegionIterArgs())));
  return loop.getResults();
}

int64_t GpuKernel::forEachItem(int64_t count, function_ref<void(Int)> body) {
  Int item = group * kGpuThreads + thread;
  when(item < count, [&] { body(item); });
  return llvm::divideCeil(count, kGpuThreads);
}

Value GpuKernel::share(Type element, int64_t count) {
  auto space =
      gpu::AddressSpaceAttr::get(getContext(), gpu::AddressSpace::Workgroup);
  Value memory = function.addWorkgroupAttribution(
      MemRefType::get(count, element, MemRefLayoutAttrInterface(), space),
      getLoc());
  function.setWorkgroupAttributionAttr(function.getNumWorkgroupAttributions() -
                                           1,
                                       "llvm.align", getI32IntegerAttr(16));
  return memory;
}

void GpuKernel::barrier() { gpu::BarrierOp::create(*this); }

Value GpuKernel::toIndex(Int offset) {
  return createOrFold<arith::IndexCastUIOp>(getIndexType(), offset.value);
}

Value GpuKernel::load(Value memory, Int offset) {
  return op<memref::LoadOp>(memory, toIndex(offset));
}

// Without a branch, so that a thread's loads are all in flight together.
Value GpuKernel::loadIf(Value isInside, Value memory, Int offset) {
  offset.value =
      createOrFold<arith::SelectOp>(isInside, offset.value, number(0).value);
  Value value = load(memory, offset);
  return createOrFold<arith::SelectOp>(isInside, value, zero(value.getType()));
}

void GpuKernel::store(Value value, Value memory, Int offset) {
  if (value.getType().isInteger(1))
    value = op<arith::ExtUIOp>(getI8Type(), value);
  memref::StoreOp::create(*this, value, memory, toIndex(offset));
}

Value GpuKernel::widen(Value value, Type type) {
  return value.getType() == type ? value : op<arith::ExtSIOp>(type, value);
}

Value GpuKernel::multiplyAdd(Value x, Value y, Value sum) {
  if (getElementTypeOrSelf(sum).isFloat())
    return op<math::FmaOp>(x, y, sum);
  return op<arith::AddIOp>(op<arith::MulIOp>(x, y), sum);
}

Value GpuKernel::loadElement(Value tensor, Value index) {
  Value value = op<memref::LoadOp>(getMemory(tensor), index);
  if (!elementTypeOf(tensor).isInteger(1))
    return value;
  return op<arith::CmpIOp>(arith::CmpIPredicate::ne, value,
                           zero(value.getType()));
}

// These indices may come from data, so they keep their 64 bits.
Value GpuKernel::loadChecked(Value tensor, ValueRange indices,
                             ArrayRef<int64_t> checked, Value otherwise) {
  Value first = zero(getIndexType()), offset = first;
  Value isInside = op<arith::ConstantIntOp>(1, 1);
  for (auto [axis, index, length] : llvm::enumerate(indices, shapeOf(tensor))) {
    Value size = op<arith::ConstantIndexOp>(length);
    offset = createOrFold<arith::AddIOp>(
        createOrFold<arith::MulIOp>(offset, size), index);
    if (llvm::is_contained(checked, static_cast<int64_t>(axis)))
      isInside = both(op<arith::CmpIOp>(arith::CmpIPredicate::ult, index, size),
                      isInside);
  }
  Value value = loadElement(
      tensor, createOrFold<arith::SelectOp>(isInside, offset, first));
  return otherwise ? createOrFold<arith::SelectOp>(isInside, value, otherwise)
                   : value;
}

Value GpuKernel::evaluate(linalg::GenericOp generic, const Position &position,
                          IRMapping known) {
  auto loadInput = [&](OpOperand &input) {
    Int offset = number(0);
    for (auto [expr, size] :
         llvm::zip(generic.getMatchingIndexingMap(&input).getResults(),
                   shapeOf(input.get()))) {
      auto loop = dyn_cast<AffineDimExpr>(expr);
      offset = offset * size +
               (loop ? position[loop.getPosition()]
                     : number(cast<AffineConstantExpr>(expr).getValue()));
    }
    return loadElement(input.get(), toIndex(offset));
  };
  auto getOperands = [&](Operation &member) {
    for (Value operand : member.getOperands()) {
      if (known.contains(operand) || isa<TensorType>(operand.getType()))
        continue;
      // Only constants come from outside the body.
      auto argument = dyn_cast<BlockArgument>(operand);
      known.map(operand,
                argument
                    ? loadInput(generic->getOpOperand(argument.getArgNumber()))
                    : clone(*operand.getDefiningOp())->getResult(0));
    }
  };
  auto lookUp = [&](ValueRange values) {
    return llvm::map_to_vector(
        values, [&](Value value) { return known.lookup(value); });
  };
  for (Operation &member : generic.getBody()->without_terminator()) {
    getOperands(member);
    Value result =
        TypeSwitch<Operation *, Value>(&member)
            .Case([&](linalg::IndexOp index) {
              return toIndex(position[index.getDim()]);
            })
            .Case([&](affine::AffineApplyOp apply) {
              return affine::expandAffineMap(*this, getLoc(), apply.getMap(),
                                             lookUp(apply.getOperands()))
                  ->front();
            })
            .Case([&](tensor::ExtractOp read) {
              return loadChecked(read.getTensor(), lookUp(read.getIndices()),
                                 {}, {});
            })
            .Case([&](nn::LoadOp read) {
              return loadChecked(read.getSource(), lookUp(read.getIndices()),
                                 read.getChecked(),
                                 known.lookup(read.getOtherwise()));
            })
            .Default([&](Operation *plain) {
              return clone(*plain, known)->getResult(0);
            });
    known.map(member.getResult(0), result);
  }
  Operation &yield = generic.getBody()->back();
  getOperands(yield);
  return known.lookup(yield.getOperand(0));
}

void GpuKernel::finish(Int offset, Value rootValue) {
  if (epilogue) {
    Value result = epilogue.getResult(0);
    AffineMap written = epilogue.getIndexingMapsArray().back();
    Position position(epilogue.getNumLoops(), number(0));
    for (auto [expr, coordinate] :
         llvm::zip(written.getResults(), split(offset, shapeOf(result))))
      if (auto loop = dyn_cast<AffineDimExpr>(expr))
        position[loop.getPosition()] = coordinate;

    IRMapping known;
    for (OpOperand *input : epilogue.getDpsInputOperands()) {
      Value tensor = input->get(),
            argument = epilogue.getMatchingBlockArgument(input);
      if (tensor.getDefiningOp() && tensor.getDefiningOp() == root)
        known.map(argument, rootValue);
      // What lies as the result does needs no coordinates.
      else if (!argument.use_empty() && shapeOf(tensor) == shapeOf(result) &&
               epilogue.getMatchingIndexingMap(input) == written)
        known.map(argument, loadElement(tensor, toIndex(offset)));
    }
    rootValue = evaluate(epilogue, position, known);
  }
  store(rootValue, output, offset);
}
