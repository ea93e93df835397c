// Each kernel becomes a `gpu.func` and a launch. The region's checks of sizes
// are left out, since its shape function makes them before any device runs.

#include "ProgramBuilder.h"

#include "GpuKernel.h"

#include "CodeGen/Common/Math/ExpandMath.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "nn/Runtime/gpu_program.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nn;
using namespace nn::nngpu;
using kernel::KernelOp;

/// Tiles would be mostly empty with fewer rows.
constexpr int64_t kRowsForTiles = 5;

namespace {
struct Place {
  BufferSpace space;
  uint64_t index;
  Dim offset, bytes;
};

class ProgramBuilder {
public:
  ProgramBuilder(OpBuilder outer, RegionOp region, const GpuTarget &target)
      : region(region), target(target),
        module(gpu::GPUModuleOp::create(outer, region.getLoc(),
                                        (region.getName() + "_gpu").str())),
        program(ProgramOp::create(
            outer, region.getLoc(), getProgramName(region.getName()),
            module.getName(),
            region->getAttrOfType<IntegerAttr>(kernel::kScratchBytesAttr)
                .getInt(),
            outer.getArrayAttr({}), nullptr, nullptr)),
        b(OpBuilder::atBlockEnd(&program.getBodyRegion().emplaceBlock())) {}

  LogicalResult build() {
    if (failed(addSymbols()))
      return failure();
    SmallVector<KernelOp> chain;
    for (auto op : region.getOps<KernelOp>()) {
      chain.push_back(op);
      if (kernel::sharesRowsWithNext(op))
        continue;
      if (chain.size() > 1)
        addChain(chain);
      else
        add(op);
      chain.clear();
    }
    program.setConstantsAttr(b.getArrayAttr(llvm::to_vector(constants.keys())));
    if (!table.empty())
      program.setTableAttr(getDimsAttr(b.getContext(), table));
    if (!counts.empty())
      program.setCountsAttr(getDimsAttr(b.getContext(), counts));
    if (target.hasMathLibrary)
      expandTanh(module);
    else
      expandMath(module, {.hasRounding = true, .hasHalfConversions = true});
    IRRewriter rewriter(b);
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, module);
    return success();
  }

private:
  using Body = function_ref<Dim(GpuKernel &)>;

  LogicalResult addSymbols() {
    for (BlockArgument input : region.getArguments())
      for (auto [axis, size] : llvm::enumerate(dimsOf(input)))
        if (size.getSymbol())
          AxisOp::create(b, region.getLoc(), size, input.getArgNumber(), axis);
    for (auto size : region.getOps<SizeOp>()) {
      auto [owner, offset] = kernel::locateInOwner(size.getInput());
      auto input = dyn_cast<BlockArgument>(owner);
      if (!input || !offset.isStatic())
        return size.emitOpError("must read an input of a GPU's region");
      int64_t bytes = getElementBytes(elementTypeOf(input));
      ElementOp::create(
          b, size.getLoc(), size.getSymbol(), input.getArgNumber(),
          offset.getStatic() + size.getIndex() * bytes, bytes == 8);
    }
    return success();
  }

  void add(KernelOp op) {
    auto run = [&](Body body) {
      launch(op, op.getInputs(), /*resultOffset=*/0, body);
    };
    Operation *root = kernel::getParts(op).root;
    if (!root)
      return run(emitGpuElementwise);
    auto runWith = [&](auto emit) {
      return [&, emit](auto own) {
        run([&](GpuKernel &k) { return emit(k, own); });
      };
    };
    TypeSwitch<Operation *>(root)
        .Case<kernel::ConvOp>(runWith(emitGpuConv))
        .Case<kernel::DepthwiseOp>(runWith(emitGpuDepthwise))
        .Case<kernel::FlashAttentionOp>(runWith(emitGpuAttention))
        .Case<linalg::GenericOp>(runWith(emitGpuReduction))
        .Case<ProcedureOp>(runWith(emitGpuProcedure))
        .Case([&](ConcatOp concat) { addConcat(op, concat); })
        .Case([&](kernel::BlockProductOp product) {
          // Only one of the two has any groups in a run.
          Dim hasFew = lessFlag(dimsOf(product.getInput())[0], kRowsForTiles);
          run([&](GpuKernel &k) {
            return hasFew * emitGpuBlockRows(k, product);
          });
          run([&](GpuKernel &k) {
            return (1 - hasFew) * emitGpuBlockTiles(k, product);
          });
        });
  }

  void addChain(ArrayRef<KernelOp> chain) {
    SetVector<Value> others;
    for (KernelOp op : chain) {
      others.insert_range(op.getInputs());
      others.insert(op);
    }
    others.pop_back();
    launch(chain.back(), others.getArrayRef(), /*resultOffset=*/0,
           [&](GpuKernel &k) { return emitGpuRows(k, chain); });
  }

  // One launch for each input, since a kernel can take only so many.
  void addConcat(KernelOp op, ConcatOp concat) {
    Dim offset = 0;
    for (auto [index, input] : llvm::enumerate(concat.getInputs())) {
      if (!kernel::isMadeInPlace(concat, index))
        launch(op, kernel::getKernelInput(input), offset, [&](GpuKernel &k) {
          return emitGpuConcatPart(k, concat, input);
        });
      offset += dimsOf(input).dropFront(concat.getAxis()).product() *
                getElementBytes(elementTypeOf(input));
    }
  }

  void launch(KernelOp op, ValueRange others, Dim resultOffset, Body body) {
    SmallVector<Value> tensors(others);
    tensors.push_back(op);
    auto places = llvm::map_to_vector(
        tensors, [&](Value tensor) { return locate(tensor); });
    places.back().offset += resultOffset;
    places.back().bytes = maxOf(places.back().bytes - resultOffset, 0);
    GpuKernel k(module, op.getLoc(), target, tensors,
                llvm::map_to_vector(places, [](const Place &place) -> int64_t {
                  return isMultiple(place.offset, 16)  ? 16
                         : isMultiple(place.offset, 4) ? 4
                                                       : 1;
                }));
    k.enter(op);
    Dim groups = body(k);
    if (groups == 0)
      return k.function.erase();
    if (!k.sizes.empty())
      places.push_back(addToTable(k.sizes));

    SmallVector<Attribute> buffers;
    Dims offsets, bytes;
    for (const Place &place : places) {
      int64_t fixed = place.offset.isStatic() ? place.offset.getStatic() : 0;
      buffers.push_back(b.getAttr<BufferAttr>(place.space, place.index, fixed));
      offsets.push_back(place.offset - fixed);
      bytes.push_back(place.bytes);
    }
    LaunchOp::create(
        b, op.getLoc(), keepOnce(k.function), groups, b.getArrayAttr(buffers),
        offsets.isStatic() ? nullptr : getDimsAttr(b.getContext(), offsets),
        getDimsAttr(b.getContext(), bytes));
  }

  /// Names the function, or erases it and gives the name of its equal.
  StringRef keepOnce(gpu::GPUFuncOp function) {
    auto [known, isNew] = functions.insert(function);
    if (isNew)
      function.setName(NN_GPU_KERNEL_PREFIX +
                       std::to_string(functions.size() - 1));
    else
      function.erase();
    return cast<gpu::GPUFuncOp>(*known).getName();
  }

  Place addToTable(const Dims &sizes) {
    size_t start = std::ranges::search(table, sizes).begin() - table.begin();
    if (start == table.size())
      table.append(sizes);
    return {BufferSpace::Table, 0, start * sizeof(int32_t),
            sizes.size() * sizeof(int32_t)};
  }

  Place locate(Value tensor) {
    if (Dim count = dimsOf(tensor).product();
        !count.isStatic() && !llvm::is_contained(counts, count))
      counts.push_back(count);
    auto [owner, distance] = kernel::locateInOwner(tensor);
    auto at = [&](BufferSpace space, uint64_t index, int64_t base = 0) {
      return Place{space, index, distance + base, kernel::countBytes(tensor)};
    };
    if (auto constant = owner.getDefiningOp<ConstantOp>())
      return at(BufferSpace::Constant,
                constants.try_emplace(constant.getValue(), constants.size())
                    .first->second);
    auto op = owner.getDefiningOp<KernelOp>();
    if (!op)
      return at(BufferSpace::Input, cast<BlockArgument>(owner).getArgNumber());
    if (op.getBuffer())
      return at(BufferSpace::Working, *op.getBuffer());
    return at(op.getOutput() ? BufferSpace::Output : BufferSpace::Scratch,
              op.getOutput().value_or(0), *op.getOffset());
  }

  RegionOp region;
  const GpuTarget &target;
  gpu::GPUModuleOp module;
  ProgramOp program;
  OpBuilder b;
  DenseSet<Operation *, kernel::KernelBodyInfo> functions;
  llvm::MapVector<Attribute, int64_t> constants;
  Dims table, counts;
};
} // namespace

LogicalResult nn::buildGpuProgram(OpBuilder b, RegionOp region,
                                  const GpuTarget &target) {
  return ProgramBuilder(b, region, target).build();
}
