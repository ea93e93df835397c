#include "Shader.h"

#include "Target/GPUProgram/ProgramWriter.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Target/SPIRV/Serialization.h"

using namespace mlir;
using namespace nn;
using spirv::PointerType;
using spirv::StorageClass;

static int64_t countBytes(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return (vector ? vector.getNumElements() : 1) *
         getElementTypeOrSelf(type).getIntOrFloatBitWidth() / 8;
}

static int64_t countElementBytes(Value memory) {
  return countBytes(getElementTypeOrSelf(memory));
}

static bool isWritten(Value memory) {
  return llvm::any_of(memory.getUsers(), llvm::IsaPred<memref::StoreOp>);
}

Shader::Shader(gpu::GPUFuncOp kernel, uint32_t allowed)
    : ImplicitLocOpBuilder(kernel.getLoc(), kernel.getContext()),
      kernel(kernel), allowed(allowed) {
  getContext()->loadDialect<spirv::SPIRVDialect>();
  auto own = spirv::ModuleOp::create(*this, spirv::AddressingModel::Logical,
                                     spirv::MemoryModel::GLSL450);
  module = own.getOperation();
  setInsertionPointToEnd(own.getBody());
  auto main = spirv::FuncOp::create(*this, "main", getFunctionType({}, {}));
  function = main;
  setInsertionPointToEnd(main.addEntryBlock());
}

FailureOr<SmallVector<uint32_t, 0>> Shader::serialize() {
  using enum spirv::Capability;
  using spirv::ExecutionMode;
  using spirv::Extension;
  auto own = cast<spirv::ModuleOp>(*module);
  auto main = cast<spirv::FuncOp>(function);
  spirv::ReturnOp::create(*this);
  setInsertionPointToEnd(own.getBody());
  spirv::EntryPointOp::create(*this, spirv::ExecutionModel::GLCompute, main,
                              builtIns);
  spirv::ExecutionModeOp::create(*this, main, ExecutionMode::LocalSize,
                                 {countThreads(kernel), 1, 1});
  // The driver takes these out for a device that does not know them.
  for (int32_t bits : {32, 64})
    if (bits == 32 || features & NN_GPU_HAS_FLOAT64)
      spirv::ExecutionModeOp::create(
          *this, main, ExecutionMode::SignedZeroInfNanPreserve, {bits});

  SmallVector<spirv::Capability> capabilities{spirv::Capability::Shader,
                                              SignedZeroInfNanPreserve};
  SmallVector<Extension> extensions{Extension::SPV_KHR_float_controls};
  auto declare = [&](nn_gpu_feature feature, ArrayRef<spirv::Capability> needed,
                     ArrayRef<Extension> from = {}) {
    if (!(features & feature))
      return;
    llvm::append_range(capabilities, needed);
    llvm::append_range(extensions, from);
  };
  declare(NN_GPU_HAS_INT64, Int64);
  declare(NN_GPU_HAS_FLOAT64, Float64);
  declare(NN_GPU_HAS_8_BIT_STORAGE, StorageBuffer8BitAccess,
          Extension::SPV_KHR_8bit_storage);
  declare(NN_GPU_HAS_16_BIT_STORAGE, StorageBuffer16BitAccess);
  declare(NN_GPU_HAS_DOT_PRODUCT, {DotProduct, DotProductInput4x8BitPacked},
          Extension::SPV_KHR_integer_dot_product);
  declare(NN_GPU_HAS_SUBGROUP_ARITHMETIC,
          {GroupNonUniform, GroupNonUniformArithmetic});
  if (hasMatrices()) {
    own.setMemoryModel(spirv::MemoryModel::Vulkan);
    capabilities.append({Float16, VulkanMemoryModel, CooperativeMatrixKHR});
    extensions.append({Extension::SPV_KHR_vulkan_memory_model,
                       Extension::SPV_KHR_cooperative_matrix});
    if (!(features & NN_GPU_HAS_SUBGROUP_ARITHMETIC))
      capabilities.push_back(GroupNonUniform);
  }
  own.setVceTripleAttr(spirv::VerCapExtAttr::get(
      spirv::Version::V_1_3, capabilities, extensions, getContext()));

  SmallVector<uint32_t, 0> words;
  spirv::SerializationOptions options;
  options.emitSymbolName = false;
  if (failed(verify(own)) || failed(spirv::serialize(own, words, options)))
    return failure();
  return words;
}

bool Shader::use(nn_gpu_feature feature) {
  features |= allowed & feature;
  return allowed & feature;
}

bool Shader::useMatrices(int64_t side) {
  return (side == 16 && use(NN_GPU_HAS_MATRICES_16)) ||
         (side == 8 && use(NN_GPU_HAS_MATRICES_8));
}

Type Shader::getRegisterType(Type scalar) {
  using enum spirv::CooperativeMatrixUseKHR;
  if (auto matrix = dyn_cast<gpu::MMAMatrixType>(scalar))
    return spirv::CooperativeMatrixType::get(
        matrix.getElementType(), matrix.getShape()[0], matrix.getShape()[1],
        spirv::Scope::Subgroup,
        matrix.getOperand() == "AOp"   ? MatrixA
        : matrix.getOperand() == "BOp" ? MatrixB
                                       : MatrixAcc);
  if (scalar.isInteger(64) || scalar.isF64())
    features |= scalar.isF64() ? NN_GPU_HAS_FLOAT64 : NN_GPU_HAS_INT64;
  else if (!scalar.isInteger(1) && !scalar.isF32())
    return getI32Type();
  return scalar;
}

Value Shader::make(StringRef name, Type type, ValueRange operands) {
  OperationState state(getLoc(), ("spirv." + name).str(), operands, type);
  // Rounding by sums, and exact products, must stay as they are written.
  if (llvm::is_contained({"FAdd", "FSub", "FMul", "FDiv", "GL.Fma"}, name))
    state.addAttribute("no_contraction", getUnitAttr());
  return create(state)->getResult(0);
}

Value Shader::constant(TypedAttr value) {
  Type type = getRegisterType(value.getType());
  if (type != value.getType()) {
    auto real = dyn_cast<FloatAttr>(value);
    APInt bits = real ? real.getValue().bitcastToAPInt()
                      : cast<IntegerAttr>(value).getValue();
    value = getIntegerAttr(type, bits.zextOrTrunc(32));
  }
  return spirv::ConstantOp::create(*this, type, value);
}

Value Shader::word(uint32_t value) {
  return constant(getI32IntegerAttr(int32_t(value)));
}

Value Shader::makeVariable(Type type) {
  InsertionGuard guard(*this);
  setInsertionPointToStart(&function->getRegion(0).front());
  return spirv::VariableOp::create(
      *this, PointerType::get(type, StorageClass::Function),
      StorageClass::Function, Value());
}

Operation *Shader::markAccess(Operation *access, StringRef name) {
  if (hasMatrices() &&
      cast<PointerType>(access->getOperand(0).getType()).getStorageClass() ==
          StorageClass::Workgroup)
    access->setAttr(name, getAttr<spirv::MemoryAccessAttr>(
                              spirv::MemoryAccess::NonPrivatePointer));
  return access;
}

Value Shader::read(Value pointer) {
  return markAccess(spirv::LoadOp::create(*this, pointer))->getResult(0);
}

void Shader::write(Value pointer, Value value) {
  markAccess(spirv::StoreOp::create(*this, pointer, value));
}

void Shader::branch(Value condition, Body then, Body otherwise) {
  auto selection =
      spirv::SelectionOp::create(*this, spirv::SelectionControl::None);
  InsertionGuard guard(*this);
  selection.addMergeBlock(*this);
  Block *merge = selection.getMergeBlock(), *header = createBlock(merge);
  auto emit = [&](Body body) {
    if (!body)
      return merge;
    Block *block = createBlock(merge);
    body();
    spirv::BranchOp::create(*this, merge);
    return block;
  };
  Block *yes = emit(then), *no = emit(otherwise);
  setInsertionPointToEnd(header);
  spirv::BranchConditionalOp::create(*this, condition, yes, ValueRange(), no,
                                     ValueRange());
}

void Shader::repeat(function_ref<Value()> goesOn, Body body) {
  auto loop = spirv::LoopOp::create(*this, spirv::LoopControl::None);
  InsertionGuard guard(*this);
  loop.addEntryAndMergeBlock(*this);
  Block *merge = loop.getMergeBlock(), *header = createBlock(merge),
        *pass = createBlock(merge), *next = createBlock(merge);
  setInsertionPointToEnd(loop.getEntryBlock());
  spirv::BranchOp::create(*this, header);
  setInsertionPointToEnd(header);
  spirv::BranchConditionalOp::create(*this, goesOn(), pass, ValueRange(), merge,
                                     ValueRange());
  setInsertionPointToEnd(pass);
  body();
  spirv::BranchOp::create(*this, next);
  setInsertionPointToEnd(next);
  spirv::BranchOp::create(*this, header);
}

Value Shader::getGlobal(const Twine &name, Type pointer,
                        ArrayRef<NamedAttribute> decorations) {
  Operation *&global = globals[name.str()];
  if (!global) {
    InsertionGuard guard(*this);
    setInsertionPoint(function);
    global = spirv::GlobalVariableOp::create(*this, pointer, name.str());
    for (NamedAttribute decoration : decorations)
      global->setAttr(decoration.getName(), decoration.getValue());
  }
  return spirv::AddressOfOp::create(*this,
                                    cast<spirv::GlobalVariableOp>(global));
}

Value Shader::getBuiltIn(StringRef name, bool isVector) {
  if (!globals.contains(name))
    builtIns.push_back(FlatSymbolRefAttr::get(getContext(), name));
  Type type = isVector ? Type(VectorType::get(3, getI32Type())) : getI32Type();
  Value value =
      read(getGlobal(name, PointerType::get(type, StorageClass::Input),
                     getNamedAttr("built_in", getStringAttr(name))));
  return isVector ? spirv::CompositeExtractOp::create(*this, value, {0})
                  : value;
}

Value Shader::getPushConstant(unsigned index) {
  Type words = spirv::ArrayType::get(
      getI32Type(), kernel.getFunctionType().getNumInputs() + 1, 4);
  Value all =
      getGlobal("constants", PointerType::get(spirv::StructType::get(words, 0),
                                              StorageClass::PushConstant));
  return read(spirv::AccessChainOp::create(*this, all, {word(0), word(index)}));
}

Value Shader::getGroup() {
  return make("IAdd", {getBuiltIn("WorkgroupId", true), getPushConstant(0)});
}

Value Shader::getThread() { return getBuiltIn("LocalInvocationId", true); }

bool Shader::isShared(Value memory) {
  return cast<BlockArgument>(memory).getArgNumber() >=
         kernel.getFunctionType().getNumInputs();
}

Value Shader::locateShared(const Twine &name, Type element, int64_t count,
                           Value index) {
  if (!globals.contains(name.str()))
    sharedBytes += count * countBytes(element);
  Value array =
      getGlobal(name, PointerType::get(spirv::ArrayType::get(element, count),
                                       StorageClass::Workgroup));
  return spirv::AccessChainOp::create(*this, array, index);
}

Value Shader::getOffset(Value memory, Value index) {
  return make("IAdd", {make("IMul", {index, word(countElementBytes(memory))}),
                       getPushConstant(
                           cast<BlockArgument>(memory).getArgNumber() + 1)});
}

// A binding has a variable for each unit that it is read in. One that is
// written has only one, so its accesses stay in order.
Value Shader::locateInBuffer(Value memory, Value index, Type unit) {
  unsigned binding = cast<BlockArgument>(memory).getArgNumber();
  int64_t bytes = countBytes(unit);
  SmallVector<NamedAttribute> decorations{
      {"descriptor_set", getI32IntegerAttr(0)},
      {"binding", getI32IntegerAttr(int32_t(binding))}};
  if (!isWritten(memory))
    decorations.push_back({"non_writable", getUnitAttr()});
  Type block =
      spirv::StructType::get(spirv::RuntimeArrayType::get(unit, bytes), 0);
  Value buffer = getGlobal("buffer" + Twine(binding) + "_" + Twine(bytes),
                           PointerType::get(block, StorageClass::StorageBuffer),
                           decorations);
  Value place = make("ShiftRightLogical",
                     {getOffset(memory, index), word(llvm::Log2_64(bytes))});
  return spirv::AccessChainOp::create(*this, buffer, {word(0), place});
}

Value Shader::getShiftInWord(Value memory, Value index) {
  return make("IMul", {make("BitwiseAnd", {getOffset(memory, index), word(3)}),
                       word(8)});
}

bool Shader::isByElements(Value memory) {
  int64_t bytes = countElementBytes(memory);
  return isShared(memory) || bytes >= 4 ||
         (isWritten(memory) && use(bytes == 1 ? NN_GPU_HAS_8_BIT_STORAGE
                                              : NN_GPU_HAS_16_BIT_STORAGE));
}

Value Shader::locate(Value memory, Value index) {
  auto type = cast<MemRefType>(memory.getType());
  Type element = getRegisterType(type.getElementType());
  if (isShared(memory) && hasMatrices())
    element = type.getElementType();
  if (isShared(memory))
    return locateShared("shared" +
                            Twine(cast<BlockArgument>(memory).getArgNumber()),
                        element, type.getNumElements(), index);
  if (countElementBytes(memory) < 4 && isByElements(memory))
    element = getIntegerType(type.getElementTypeBitWidth());
  return locateInBuffer(memory, index, element);
}

Value Shader::loadWord(Value memory, Value index) {
  Value pointer = locateInBuffer(memory, index, getI32Type());
  if (!isWritten(memory))
    return read(pointer);
  // It was written by atomic ops, which a GPU's nearest cache does not see.
  return spirv::AtomicOrOp::create(*this, pointer, spirv::Scope::Device,
                                   spirv::MemorySemantics::None, word(0));
}

Value Shader::load(Value memory, Value index) {
  if (!isByElements(memory))
    return make("BitFieldUExtract",
                {loadWord(memory, index), getShiftInWord(memory, index),
                 word(8 * countElementBytes(memory))});
  Value value = read(locate(memory, index));
  return countBytes(value.getType()) < 4 ? make("UConvert", getI32Type(), value)
                                         : value;
}

Shader::Values Shader::loadVector(Value memory, Value index) {
  Value whole;
  if (!isShared(memory) && !isWritten(memory) &&
      countElementBytes(memory) == 2) {
    whole =
        read(locateInBuffer(memory, index, VectorType::get(2, getI32Type())));
    return llvm::map_to_vector<4>(llvm::seq(4), [&](int32_t lane) {
      return make("BitFieldUExtract",
                  {spirv::CompositeExtractOp::create(*this, whole, {lane / 2}),
                   word(lane % 2 * 16), word(16)});
    });
  }
  if (!isShared(memory) && !isWritten(memory) && countElementBytes(memory) == 4)
    whole = read(locateInBuffer(
        memory, index, VectorType::get(4, getElementTypeOrSelf(memory))));
  return llvm::map_to_vector<4>(llvm::seq(4), [&](int32_t lane) -> Value {
    if (whole)
      return spirv::CompositeExtractOp::create(*this, whole, {lane});
    return load(memory, make("IAdd", {index, word(lane)}));
  });
}

void Shader::store(Value value, Value memory, Value index) {
  Value pointer = locate(memory, index);
  if (isByElements(memory)) {
    Type stored = cast<PointerType>(pointer.getType()).getPointeeType();
    if (stored.isF16())
      value = spirv::CompositeExtractOp::create(
          *this, make("Bitcast", VectorType::get(2, stored), value), {0});
    return write(pointer, stored == value.getType()
                              ? value
                              : make("UConvert", stored, value));
  }
  // Other threads write the rest of the word.
  Value shift = getShiftInWord(memory, index),
        ones = word((1U << 8 * countElementBytes(memory)) - 1);
  spirv::AtomicAndOp::create(
      *this, pointer, spirv::Scope::Device, spirv::MemorySemantics::None,
      make("Not", make("ShiftLeftLogical", {ones, shift})));
  spirv::AtomicOrOp::create(*this, pointer, spirv::Scope::Device,
                            spirv::MemorySemantics::None,
                            make("ShiftLeftLogical", {value, shift}));
}

Value Shader::loadMatrix(Type type, Value memory, Value index,
                         uint32_t stride) {
  return markAccess(spirv::KHRCooperativeMatrixLoadOp::create(
                        *this, getRegisterType(type), locate(memory, index),
                        spirv::CooperativeMatrixLayoutKHR::RowMajor,
                        word(stride), nullptr, nullptr),
                    "memory_operand")
      ->getResult(0);
}

void Shader::storeMatrix(Value matrix, Value memory, Value index,
                         uint32_t stride) {
  markAccess(spirv::KHRCooperativeMatrixStoreOp::create(
                 *this, locate(memory, index), matrix,
                 spirv::CooperativeMatrixLayoutKHR::RowMajor, word(stride),
                 nullptr, nullptr),
             "memory_operand");
}

void Shader::barrier() {
  using enum spirv::MemorySemantics;
  spirv::ControlBarrierOp::create(
      *this, spirv::Scope::Workgroup, spirv::Scope::Workgroup,
      WorkgroupMemory | AcquireRelease |
          (hasMatrices() ? MakeAvailable | MakeVisible : None));
}

// It assumes nothing of a subgroup's size, or of which threads are in it.
Value Shader::sumOverGroup(Value value) {
  Type type = value.getType();
  auto locatePart = [&](Value index) {
    return locateShared("parts", type, countThreads(kernel), index);
  };
  if (!use(NN_GPU_HAS_SUBGROUP_ARITHMETIC)) {
    for (int32_t half = countThreads(kernel) / 2; half > 0; half /= 2) {
      write(locatePart(getThread()), value);
      barrier();
      Value other =
          read(locatePart(make("BitwiseXor", {getThread(), word(half)})));
      barrier();
      value = make("FAdd", {value, other});
    }
    return value;
  }
  Value part = spirv::GroupNonUniformFAddOp::create(
      *this, type, spirv::Scope::Subgroup, spirv::GroupOperation::Reduce, value,
      Value());
  branch(spirv::GroupNonUniformElectOp::create(*this, getI1Type(),
                                               spirv::Scope::Subgroup),
         [&] { write(locatePart(getSubgroup()), part); });
  barrier();
  Value sum = makeVariable(type), next = makeVariable(getI32Type());
  write(sum, read(locatePart(word(0))));
  write(next, word(1));
  repeat(
      [&] {
        return make("ULessThan", getI1Type(),
                    {read(next), getBuiltIn("NumSubgroups", false)});
      },
      [&] {
        write(sum, make("FAdd", {read(sum), read(locatePart(read(next)))}));
        write(next, make("IAdd", {read(next), word(1)}));
      });
  barrier();
  return read(sum);
}

Value Shader::dot(Value x, Value y) {
  if (use(NN_GPU_HAS_DOT_PRODUCT))
    return spirv::SDotOp::create(
        *this, getI32Type(), x, y,
        getAttr<spirv::PackedVectorFormatAttr>(
            spirv::PackedVectorFormat::PackedVectorFormat4x8Bit));
  Value sum = word(0);
  for (uint32_t shift = 0; shift < 32; shift += 8) {
    auto getByte = [&](Value bytes) {
      return make("BitFieldSExtract", {bytes, word(shift), word(8)});
    };
    sum = make("IAdd", {sum, make("IMul", {getByte(x), getByte(y)})});
  }
  return sum;
}
