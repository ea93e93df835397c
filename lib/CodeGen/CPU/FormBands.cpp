// A group is a kernel and those before it whose large results nothing else
// reads. Its last kernel is repeated for each band of rows, and each copy first
// asks the others for the rows that it reads. Rows that two bands share are
// kept, so nothing is computed twice.

#include "CodeGen/Common/Linalg/LoopSizes.h"
#include "CodeGen/Kernel/Window.h"

#include "CodeGen/Common/Regions.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "nn/CodeGen/Kernel/Ops.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/Utils/GraphBuilder.h"
#include "llvm/ADT/TypeSwitch.h"

#include "nn/Dialect/Utils/Constants.h"
#include <deque>

namespace nn {
#define GEN_PASS_DEF_CPUFORMBANDS
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;
using namespace nn::kernel;

/// A smaller tensor does well enough in the caches as it is.
constexpr int64_t kMinBandedBytes = 768 * 1024;
constexpr int64_t kBandBytes = 256 * 1024;
/// Each band reads all of its group's weights again.
constexpr int64_t kMaxGroupWeightBytes = 128 * 1024;
/// Threads share a kernel by rows.
constexpr int64_t kMinBandRows = 6;
/// Two bands are alive together, so fewer would save no memory.
constexpr int64_t kMinBands = 4, kMaxBands = 32;

static bool isOneImage(Value tensor) {
  Dims shape = dimsOf(tensor);
  return shape.size() == 4 && shape[0] == 1 && shape.isStatic();
}

static int64_t countRows(Value image) { return shapeOf(image)[1]; }

static RankedTensorType withRows(Type image, int64_t rows) {
  Dims shape = dimsOf(image);
  shape[1] = rows;
  return getTensorType(shape, getElementTypeOrSelf(image));
}

namespace {
/// How a kernel's rows come from those of its inputs. An input that every row
/// reads whole has no window.
using RowWindows = SmallVector<std::optional<WindowAxis>>;

struct Rows {
  int64_t begin, end;
};
} // namespace

static std::optional<RowWindows> findRowWindows(KernelOp kernel) {
  if (!isOneImage(kernel))
    return std::nullopt;
  RowWindows windows(kernel.getInputs().size());
  auto read = [&](Value tensor, WindowAxis window) {
    auto argument = dyn_cast<BlockArgument>(tensor);
    if (!argument)
      return isa<ConvOp, DepthwiseOp>(tensor.getDefiningOp());
    windows[argument.getArgNumber()] = window;
    return argument.hasOneUse() && isOneImage(argument) &&
           window.getOutputSize() == countRows(kernel) &&
           std::max(window.padBefore, window.padAfter) < window.getExtent();
  };
  auto slides = [&](auto op) {
    return dimsOf(op).dropBack() == dimsOf(kernel).dropBack() &&
           read(op.getInput(), WindowAxis::of(op, 0));
  };
  auto staysInRow = [&](linalg::GenericOp op) {
    if (!op.getIndexingMapsArray().back().isIdentity() ||
        op.hasIndexSemantics())
      return false;
    return llvm::all_of(op.getDpsInputOperands(), [&](OpOperand *input) {
      AffineMap map = op.getMatchingIndexingMap(input);
      if (!map.isFunctionOfDim(1))
        return true;
      return map.getNumResults() == 4 &&
             map.getResult(1) == getAffineDimExpr(1, op.getContext()) &&
             !map.dropResult(1).isFunctionOfDim(1) &&
             read(input->get(), {countRows(kernel)});
    });
  };
  for (Operation &op : kernel.getBody().front())
    if (!TypeSwitch<Operation *, bool>(&op)
             // A band would cut its squares, and transform its weights again.
             .Case([&](ConvOp conv) {
               return !conv.getWinograd() && slides(conv);
             })
             .Case<DepthwiseOp>(slides)
             .Case<linalg::GenericOp>(staysInRow)
             .Case<arith::ConstantOp, tensor::EmptyOp, YieldOp>(
                 [](auto) { return true; })
             .Default(false))
      return std::nullopt;
  return windows;
}

namespace {
struct Group {
  /// The last kernel comes first.
  llvm::MapVector<Operation *, RowWindows> kernels;
  int64_t weightBytes = 0, largestBytes = 0;
};

class BandBuilder {
public:
  explicit BandBuilder(Group &group)
      : group(group), last(group.kernels.front().first), b(last) {}

  void build(int64_t bandRows) {
    int64_t rows = countRows(last);
    for (int64_t end = 0; end < rows;)
      extend(last, end = std::min(end + bandRows, rows));
    last.replaceAllUsesWith(getRows(last, {0, rows}));
    for (Operation *kernel : group.kernels.keys())
      kernel->erase();
  }

private:
  struct Piece {
    Rows rows;
    Value tensor;
  };

  Value slice(Value image, Rows rows) {
    RankedTensorType type = withRows(image.getType(), rows.end - rows.begin);
    Dims starts{0, rows.begin, 0, 0};
    // Folding would copy the weights, and number the copy by the threads'
    // timing.
    if (getConstantElements(image))
      return SliceOp::create(b, type, image, starts, dimsOf(type), Dims(4, 1));
    return b.slice(image, starts, dimsOf(type));
  }

  Value concat(ValueRange parts, int64_t rows) {
    if (parts.size() == 1)
      return parts.front();
    auto kernel =
        KernelOp::create(b, withRows(parts.front().getType(), rows), parts,
                         IntegerAttr(), IntegerAttr(), IntegerAttr());
    OpBuilder::InsertionGuard guard(b);
    Block *body =
        b.createBlock(&kernel.getBody(), {}, parts.getTypes(),
                      SmallVector<Location>(parts.size(), b.getLoc()));
    YieldOp::create(b, b.concat(body->getArguments(), 1));
    return kernel;
  }

  Value getRows(Value image, Rows wanted) {
    if (!group.kernels.contains(image.getDefiningOp()))
      return slice(image, wanted);
    extend(image.getDefiningOp<KernelOp>(), wanted.end);
    b.setLoc(image.getLoc());
    SmallVector<Value> parts;
    for (auto [own, tensor] : pieces[image]) {
      int64_t begin = std::max(own.begin, wanted.begin),
              end = std::min(own.end, wanted.end);
      if (begin < end)
        parts.push_back(slice(tensor, {begin - own.begin, end - own.begin}));
    }
    return concat(parts, wanted.end - wanted.begin);
  }

  /// Computes the kernel's rows that come before `end` and are still missing.
  void extend(KernelOp kernel, int64_t end) {
    int64_t begin = pieces[kernel].empty() ? 0 : pieces[kernel].back().rows.end;
    if (begin >= end)
      return;
    SmallVector<Value> inputs(kernel.getInputs());
    SmallVector<Rows> padding(inputs.size());
    for (auto [input, window, pad] :
         llvm::zip(inputs, group.kernels[kernel], padding)) {
      if (!window)
        continue;
      Rows reach{begin * window->stride - window->padBefore,
                 (end - 1) * window->stride - window->padBefore +
                     window->getExtent()};
      Rows inside{std::max<int64_t>(reach.begin, 0),
                  std::min(reach.end, countRows(input))};
      pad = {inside.begin - reach.begin, reach.end - inside.end};
      input = getRows(input, inside);
    }

    auto band = cast<KernelOp>(b.clone(*kernel));
    band.getInputsMutable().assign(inputs);
    band.getResult().setType(withRows(kernel.getType(), end - begin));
    for (auto [argument, input] :
         llvm::zip(band.getBody().getArguments(), inputs))
      argument.setType(input.getType());
    for (Operation &op : band.getBody().front()) {
      if (isa<arith::ConstantOp, YieldOp>(op))
        continue;
      op.getResult(0).setType(withRows(op.getResult(0).getType(), end - begin));
      TypeSwitch<Operation *>(&op).Case<ConvOp, DepthwiseOp>([&](auto conv) {
        Rows pad = padding[cast<BlockArgument>(conv.getInput()).getArgNumber()];
        conv.setPadding(
            {pad.begin, pad.end, conv.getPadding()[2], conv.getPadding()[3]});
      });
    }
    pieces[kernel].push_back({{begin, end}, band});
  }

  Group &group;
  KernelOp last;
  GraphBuilder b;
  DenseMap<Value, SmallVector<Piece>> pieces;
};
} // namespace

static std::deque<Group> findGroups(Block &body) {
  std::deque<Group> groups;
  DenseMap<Operation *, Group *> owners;
  auto findReadingGroup = [&](KernelOp kernel) -> Group * {
    Group *group =
        kernel->use_empty() ? nullptr : owners.lookup(*kernel->user_begin());
    bool readsByRows = llvm::all_of(kernel->getUses(), [&](OpOperand &use) {
      return group && owners.lookup(use.getOwner()) == group &&
             group->kernels[use.getOwner()][use.getOperandNumber()];
    });
    return readsByRows ? group : nullptr;
  };
  for (KernelOp kernel : llvm::reverse(body.getOps<KernelOp>())) {
    std::optional<RowWindows> windows = findRowWindows(kernel);
    if (!windows)
      continue;
    int64_t bytes = countBytes(kernel).getStatic(), weightBytes = 0;
    for (auto [input, window] : llvm::zip(kernel.getInputs(), *windows))
      weightBytes += window ? 0 : estimateSize(countBytes(input));
    Group *group = bytes < kMinBandedBytes ? nullptr : findReadingGroup(kernel);
    if (group && group->weightBytes + weightBytes <= kMaxGroupWeightBytes)
      group->largestBytes = std::max(group->largestBytes, bytes);
    else
      group = &groups.emplace_back();
    group->weightBytes += weightBytes;
    group->kernels[kernel] = std::move(*windows);
    owners[kernel] = group;
  }
  return groups;
}

namespace {
struct CPUFormBands : nn::impl::CPUFormBandsBase<CPUFormBands> {
  void runOnOperation() override {
    for (RegionOp region : getRegionsOf(getOperation())) {
      for (Group &group : findGroups(region.front())) {
        int64_t rows = countRows(group.kernels.front().first->getResult(0));
        int64_t bands = std::min(
            {group.largestBytes / kBandBytes, rows / kMinBandRows, kMaxBands});
        if (bands >= kMinBands)
          BandBuilder(group).build(llvm::divideCeil(rows, bands));
      }
    }
  }
};
} // namespace
