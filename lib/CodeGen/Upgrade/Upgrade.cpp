#include "nn/CodeGen/Upgrade.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Verifier.h"
#include "nn/CodeGen/CPU/Ops.h"
#include "nn/CodeGen/GPU/Ops.h"
#include "nn/CodeGen/Kernel/Ops.h"
#include "nn/Dialect/IR/Ops.h"
#include "nn/Runtime/gpu_program.h"

#define GET_OP_CLASSES
#include "nn/CodeGen/Upgrade/LegacyOps.h.inc"
#define GET_OP_CLASSES
#include "nn/CodeGen/Upgrade/LegacyOps.cpp.inc"

using namespace mlir;
using namespace nn;

template <typename... Ops>
static void addOps(Dialect &dialect) {
  (RegisteredOperationName::insert<Ops>(dialect), ...);
}

void nn::registerLegacyOps(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, cpu::CPUDialect *dialect) {
    context->loadDialect<kernel::KernelDialect>();
    addOps<legacy::ConvOp, legacy::DepthwiseOp, legacy::KernelOp,
           legacy::WinogradInputOp, legacy::WinogradOutputOp>(*dialect);
  });
  registry.addExtension(+[](MLIRContext *context, gpu::GPUDialect *) {
    context->loadDialect<nngpu::NNGPUDialect>();
  });
}

/// With the least padding after each axis that gives its number of squares.
static FailureOr<Shape> completePadding(legacy::WinogradInputOp op) {
  constexpr int64_t maxPadding = 1 << 16;
  Shape padding;
  for (auto [axis, before] : llvm::enumerate(op.getPadding())) {
    Dim length = dimsOf(op.getInput())[1 + axis] + before - 2;
    int64_t after = 0;
    while (after < maxPadding &&
           ceilDiv(length + after, op.getTile()) != dimsOf(op)[1 + axis])
      ++after;
    if (after == maxPadding)
      return op.emitOpError("has a number of squares that no padding gives");
    padding.append({before, after});
  }
  return padding;
}

/// Null after an error.
static Operation *moveToKernelDialect(Operation *op) {
  OpBuilder b(op);
  NamedAttrList attributes(op->getAttrDictionary());
  if (auto input = dyn_cast<legacy::WinogradInputOp>(op)) {
    FailureOr<Shape> padding = completePadding(input);
    if (failed(padding))
      return nullptr;
    attributes.set("padding", b.getDenseI64ArrayAttr(*padding));
  }
  if (isa<legacy::WinogradOutputOp>(op))
    attributes.set("padding", b.getDenseI64ArrayAttr({0, 0, 0, 0}));
  OperationState state(op->getLoc(),
                       ("nnkernel." + op->getName().stripDialect()).str(),
                       op->getOperands(), op->getResultTypes(), attributes);
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *upgraded = b.create(state);
  op->replaceAllUsesWith(upgraded);
  op->erase();
  return upgraded;
}

static void renameAttributes(Operation *op) {
  constexpr std::pair<StringLiteral, StringLiteral> names[] = {
      {"nncpu.homes", kernel::kAllocationsAttr},
      {"nncpu.in_place", kernel::kInPlaceAttr},
      {"nncpu.scratch_bytes", kernel::kScratchBytesAttr}};
  for (auto [stored, current] : names)
    if (Attribute value = op->getDiscardableAttr(stored)) {
      op->removeDiscardableAttr(stored);
      op->setDiscardableAttr(current, value);
    }
}

/// A launch was a list: its kernel's number, its groups, and the space, index
/// and offset of each argument.
static LogicalResult addProgram(gpu::GPUModuleOp code) {
  auto launches = dyn_cast<ArrayAttr>(code->removeAttr("nn.launches"));
  auto constants =
      dyn_cast_if_present<ArrayAttr>(code->removeAttr("nn.constants"));
  auto scratchBytes =
      dyn_cast_if_present<IntegerAttr>(code->removeAttr("nn.scratch_bytes"));
  auto isLaunch = [](Attribute launch) {
    auto fields = dyn_cast<DenseI64ArrayAttr>(launch);
    for (int64_t i = 2; fields && i < fields.size(); i += 3)
      if (!nngpu::symbolizeBufferSpace(fields[i]))
        return false;
    return fields && fields.size() % 3 == 2;
  };
  if (!launches || !constants || !scratchBytes ||
      !llvm::all_of(launches, isLaunch))
    return code.emitOpError("lacks its launches, constants or scratch size");

  ImplicitLocOpBuilder b(code.getLoc(), code);
  StringRef region = code.getName();
  region.consume_back("_gpu");
  auto program = nngpu::ProgramOp::create(
      b, getProgramName(region), code.getName(),
      scratchBytes.getValue().getLimitedValue(), constants, nullptr, nullptr);
  b.createBlock(&program.getBodyRegion());
  for (auto launch : launches.getAsRange<DenseI64ArrayAttr>()) {
    SmallVector<Attribute> buffers;
    for (int64_t i = 2; i < launch.size(); i += 3)
      buffers.push_back(b.getAttr<nngpu::BufferAttr>(
          nngpu::BufferSpace(launch[i]), launch[i + 1], launch[i + 2]));
    nngpu::LaunchOp::create(b, NN_GPU_KERNEL_PREFIX + std::to_string(launch[0]),
                            launch[1], b.getArrayAttr(buffers), nullptr,
                            nullptr);
  }
  return success();
}

LogicalResult nn::upgradeLegacyIR(Operation *root) {
  bool isRewritten = false;
  WalkResult walk = root->walk([&](Operation *op) -> WalkResult {
    if (isa_and_present<cpu::CPUDialect>(op->getDialect()) &&
        !isa<cpu::ExportOp>(op)) {
      op = moveToKernelDialect(op);
      if (!op)
        return failure();
      isRewritten = true;
    }
    renameAttributes(op);
    auto code = dyn_cast<gpu::GPUModuleOp>(op);
    if (!code || !code->hasAttr("nn.launches"))
      return success();
    isRewritten = true;
    return addProgram(code);
  });
  return failure(walk.wasInterrupted() ||
                 (isRewritten && failed(verify(root))));
}
