#include "GpuKernel.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "nn/Runtime/gpu_program.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nn;

template <typename Op>
static Int combine(Int x, Int y) {
  return {x.b, x.b->createOrFold<Op>(x.value, y.value)};
}

static Int getDivisor(GpuKernel &b, Dim size) {
  return size.isStatic() ? b.number(maxOf(size, 1))
                         : combine<arith::MaxUIOp>(b.number(size), b.number(1));
}

Int Int::operator+(Int other) const {
  return combine<arith::AddIOp>(*this, other);
}
Int Int::operator-(Int other) const {
  return combine<arith::SubIOp>(*this, other);
}
Int Int::operator*(Int other) const {
  return combine<arith::MulIOp>(*this, other);
}
Value Int::operator<(Int other) const {
  return b->createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ult, value,
                                        other.value);
}
Int Int::operator+(Dim other) const { return *this + b->number(other); }
Int Int::operator*(Dim other) const { return *this * b->number(other); }
Int Int::operator/(Dim other) const {
  return combine<arith::DivUIOp>(*this, getDivisor(*b, other));
}
Int Int::operator%(Dim other) const {
  return combine<arith::RemUIOp>(*this, getDivisor(*b, other));
}
Value Int::operator<(Dim other) const { return *this < b->number(other); }

bool nn::isMultiple(Dim size, int64_t factor) {
  return size.getConstant() % factor == 0 &&
         llvm::all_of(size.getTerms(), [&](const Term &term) {
           return term.factor % factor == 0;
         });
}

/// A boolean is a byte in memory. A dynamic tensor is as long as one may be,
/// since a kernel gets only its address.
static Type getFlatType(Value tensor) {
  Type element = elementTypeOf(tensor);
  if (!element.isFloat())
    element =
        IntegerType::get(tensor.getContext(), 8 * getElementBytes(element));
  Dim count = dimsOf(tensor).product();
  return MemRefType::get(
      count.isStatic() ? count.getStatic() : NN_GPU_MAX_ELEMENTS, element);
}

GpuKernel::GpuKernel(gpu::GPUModuleOp module, Location loc,
                     const GpuTarget &target, ValueRange tensors,
                     ArrayRef<int64_t> alignments)
    : ImplicitLocOpBuilder(loc, loc.getContext()), target(target) {
  setInsertionPointToEnd(module.getBody());
  function = gpu::GPUFuncOp::create(
      *this, NN_GPU_KERNEL_PREFIX,
      getFunctionType(llvm::map_to_vector(tensors, getFlatType), {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), getUnitAttr());
  function.setKnownBlockSize(ArrayRef<int32_t>{int32_t(target.threads), 1, 1});
  for (auto [tensor, memory, alignment] :
       llvm::zip(tensors, function.getArguments(), alignments)) {
    memories[tensor] = memory;
    this->alignments[memory] = alignment;
  }

  setInsertionPointToEnd(&function.front());
  setInsertionPoint(gpu::ReturnOp::create(*this));
  auto narrow = [&](Value id) {
    return Int{this, op<arith::IndexCastUIOp>(getI32Type(), id)};
  };
  group = narrow(op<gpu::BlockIdOp>(gpu::Dimension::x));
  thread = narrow(op<gpu::ThreadIdOp>(gpu::Dimension::x));
}

void GpuKernel::enter(kernel::KernelOp source) {
  static_cast<KernelParts &>(*this) = kernel::getParts(source);
  output = memories.at(source);
  for (auto [input, argument] :
       llvm::zip(source.getInputs(), source.getBody().getArguments()))
    if (Value memory = memories.lookup(input))
      memories[argument] = memory;
}

Int GpuKernel::number(Dim value) {
  if (value.isStatic())
    return {this, op<arith::ConstantIntOp>(int32_t(value.getStatic()), 32)};
  size_t index = llvm::find(sizes, value) - sizes.begin();
  if (index < sizes.size())
    return {this, loadedSizes[index]};
  if (!table) {
    SmallVector<Type> types(function.getArgumentTypes());
    table = function.front().insertArgument(
        types.size(), MemRefType::get(NN_GPU_MAX_ELEMENTS, getI32Type()),
        getLoc());
    types.push_back(table.getType());
    function.setFunctionType(getFunctionType(types, {}));
  }
  InsertionGuard guard(*this);
  setInsertionPoint(group.value.getDefiningOp());
  sizes.push_back(value);
  return {this, loadedSizes.emplace_back(load(table, number(index)))};
}

Value GpuKernel::real(float value) {
  return op<arith::ConstantOp>(getF32FloatAttr(value));
}

Value GpuKernel::zero(Type type) {
  return op<arith::ConstantOp>(getZeroAttr(type));
}

Value GpuKernel::pick(ValueRange values, Int index) {
  Value result = values.back();
  for (int64_t i = std::ssize(values) - 2; i >= 0; --i)
    result = select(index < i + 1, values[i], result);
  return result;
}

GpuKernel::Position GpuKernel::split(Int offset, const Dims &shape) {
  Position position(shape.size(), offset);
  for (int64_t axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    position[axis] = axis > 0 || shape[0] == 1 ? offset % shape[axis] : offset;
    if (axis > 0)
      offset = offset / shape[axis];
  }
  return position;
}

void GpuKernel::when(Value condition, function_ref<void()> body,
                     function_ref<void()> otherwise) {
  auto branch = scf::IfOp::create(*this, condition, bool(otherwise));
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  body();
  if (!otherwise)
    return;
  setInsertionPointToStart(branch.elseBlock());
  otherwise();
}

GpuKernel::Values GpuKernel::loop(Int count, ValueRange initial,
                                  LoopBody body) {
  Position bounds{number(0), count, number(1)};
  auto loop = scf::ForOp::create(
      *this, bounds[0].value, bounds[1].value, bounds[2].value, initial,
      [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToEnd(loop.getBody());
  scf::YieldOp::create(*this, body({this, loop.getInductionVar()},
                                   Values(loop.getRegionIterArgs())));
  return loop.getResults();
}

void GpuKernel::repeat(Dim count, function_ref<void(Int)> body) {
  loop(count, {}, [&](Int i, const Values &) {
    body(i);
    return Values();
  });
}

Dim GpuKernel::forEachItem(Dim count, function_ref<void(Int)> body) {
  Int item = group * target.threads + thread;
  when(item < count, [&] { body(item); });
  return ceilDiv(count, target.threads);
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

Value GpuKernel::combineAcross(Value value, Operation *combiner, int64_t count,
                               int64_t stride) {
  Type type = value.getType();
  if (count == 1)
    return value;
  if (count == target.threads && target.hasGroupSums &&
      isa<arith::AddFOp>(combiner))
    return op<gpu::AllReduceOp>(
        value,
        getAttr<gpu::AllReduceOperationAttr>(gpu::AllReduceOperation::ADD),
        /*uniform=*/true);
  Value &all = exchanges[type];
  if (!all)
    all = share(type.isInteger(1) ? getI8Type() : type, target.threads);
  for (int64_t half = count / 2; half > 0; half /= 2) {
    store(value, all, thread);
    barrier();
    Value other =
        load(all, combine<arith::XOrIOp>(thread, number(half * stride)));
    barrier();
    if (type.isInteger(1))
      other = op<arith::TruncIOp>(type, other);
    value = mlir::clone(*this, combiner, type, {value, other})->getResult(0);
  }
  return value;
}

Value GpuKernel::toIndex(Int offset) {
  return createOrFold<arith::IndexCastUIOp>(getIndexType(), offset.value);
}

Value GpuKernel::load(Value memory, Int offset) {
  return op<memref::LoadOp>(memory, toIndex(offset));
}

// Without a branch, so that a thread's loads are all in flight together.
Value GpuKernel::loadIf(Value isInside, Value memory, Int offset) {
  Value value =
      load(memory, {this, select(isInside, offset.value, number(0).value)});
  return select(isInside, value, zero(value.getType()));
}

bool GpuKernel::takesVectors(Value memory) const {
  return alignments.lookup(memory) >=
         kGpuVector * getElementBytes(getElementTypeOrSelf(memory));
}

Value GpuKernel::loadVector(Value memory, Int offset) {
  Type element = getElementTypeOrSelf(memory);
  auto vector = vector::LoadOp::create(
      *this, VectorType::get(kGpuVector, element), memory, toIndex(offset));
  vector.setAlignment(kGpuVector * getElementBytes(element));
  return vector;
}

GpuKernel::Values GpuKernel::loadRun(Value isInside, Value memory, Int offset,
                                     int64_t count) {
  Type element = getElementTypeOrSelf(memory);
  bool isByVectors = count % kGpuVector == 0 && takesVectors(memory) &&
                     llvm::is_contained({2, 4}, getElementBytes(element));
  offset.value = select(isInside, offset.value, number(0).value);
  Values values;
  Value vector;
  for (int64_t i = 0; i < count; ++i) {
    if (isByVectors && i % kGpuVector == 0)
      vector = loadVector(memory, offset + i);
    Value value = isByVectors ? op<vector::ExtractOp>(vector, i % kGpuVector)
                              : load(memory, offset + i);
    values.push_back(select(isInside, value, zero(element)));
  }
  return values;
}

Value GpuKernel::loadWord(Value isInside, Value memory, Int offset) {
  if (!takesVectors(memory))
    return pack(loadRun(isInside, memory, offset, kGpuVector));
  Value none = number(0).value;
  Value bytes =
      loadVector(memory, {this, select(isInside, offset.value, none)});
  return select(isInside, op<LLVM::BitcastOp>(getI32Type(), bytes), none);
}

Value GpuKernel::pack(ValueRange bytes) {
  Int word = number(0);
  for (Value byte : llvm::reverse(bytes))
    word = word * 256 + Int{this, op<arith::ExtUIOp>(getI32Type(), byte)};
  return word.value;
}

void GpuKernel::store(Value value, Value memory, Int offset) {
  if (value.getType().isInteger(1))
    value = op<arith::ExtUIOp>(getI8Type(), value);
  memref::StoreOp::create(*this, value, memory, toIndex(offset));
}

Value GpuKernel::widen(Value value, Type type) {
  return value.getType() == type ? value
         : type.isFloat()        ? op<arith::ExtFOp>(type, value)
                                 : op<arith::ExtSIOp>(type, value);
}

Value GpuKernel::add(Value x, Value y) {
  return getElementTypeOrSelf(x).isFloat() ? op<arith::AddFOp>(x, y)
                                           : op<arith::AddIOp>(x, y);
}

Value GpuKernel::multiplyAdd(Value x, Value y, Value sum) {
  if (getElementTypeOrSelf(sum).isFloat())
    return op<math::FmaOp>(x, y, sum);
  return op<arith::AddIOp>(op<arith::MulIOp>(x, y), sum);
}

Value GpuKernel::getIndex(Dim size) {
  return size.isStatic()
             ? op<arith::ConstantIndexOp>(size.getStatic())
             : op<arith::IndexCastOp>(getIndexType(), number(size).value);
}

Value GpuKernel::copy(Operation &scalar, IRMapping &known) {
  auto size = dyn_cast<DimOp>(scalar);
  Value result =
      size ? getIndex(size.getValue()) : clone(scalar, known)->getResult(0);
  known.map(scalar.getResult(0), result);
  return result;
}

Value GpuKernel::loadElement(Value tensor, Value index) {
  if (Value known = held.lookup(getMemory(tensor)))
    return known;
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
  for (auto [axis, index, length] : llvm::enumerate(indices, dimsOf(tensor))) {
    Value size = getIndex(length);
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
                   dimsOf(input.get()))) {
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
      // Only constants and sizes come from outside the body.
      auto argument = dyn_cast<BlockArgument>(operand);
      known.map(operand,
                argument
                    ? loadInput(generic->getOpOperand(argument.getArgNumber()))
                    : copy(*operand.getDefiningOp(), known));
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
            .Default([&](Operation *plain) { return copy(*plain, known); });
    known.map(member.getResult(0), result);
  }
  Operation &yield = generic.getBody()->back();
  getOperands(yield);
  return known.lookup(yield.getOperand(0));
}

Value GpuKernel::applyEpilogue(Int offset, Value rootValue) {
  if (epilogue) {
    Value result = epilogue.getResult(0);
    AffineMap written = epilogue.getIndexingMapsArray().back();
    Position position(epilogue.getNumLoops(), number(0));
    for (auto [expr, coordinate] :
         llvm::zip(written.getResults(), split(offset, dimsOf(result))))
      if (auto loop = dyn_cast<AffineDimExpr>(expr))
        position[loop.getPosition()] = coordinate;

    IRMapping known;
    for (OpOperand *input : epilogue.getDpsInputOperands()) {
      Value tensor = input->get(),
            argument = epilogue.getMatchingBlockArgument(input);
      if (tensor.getDefiningOp() && tensor.getDefiningOp() == root)
        known.map(argument, rootValue);
      // What lies as the result does needs no coordinates.
      else if (!argument.use_empty() && dimsOf(tensor) == dimsOf(result) &&
               epilogue.getMatchingIndexingMap(input) == written)
        known.map(argument, loadElement(tensor, toIndex(offset)));
    }
    rootValue = evaluate(epilogue, position, known);
  }
  return rootValue;
}
