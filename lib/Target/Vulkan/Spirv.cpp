// MLIR's conversions to SPIR-V follow a fixed target, and leave rounding and
// narrow types to chance. So kernels are written in its dialect here, op by op.
// A vector becomes its lanes, and what a loop or a branch gives, variables.

#include "Spirv.h"

#include "Shader.h"

#include "CodeGen/Common/Math/ExpandMath.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "nn/CodeGen/GPU/Ops.h"

using namespace mlir;
using namespace nn;

static int64_t countLanes(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : 1;
}

/// Positions pass through i64 on their way to and from floats, which would ask
/// for a feature that many phones lack.
static void narrowPositions(gpu::GPUFuncOp kernel) {
  kernel.walk([](Operation *op) {
    if (op->getNumResults() != 1 || !op->getResult(0).getType().isInteger(64))
      return;
    if ((isa<arith::IndexCastOp>(op) &&
         llvm::all_of(op->getUsers(), llvm::IsaPred<arith::SIToFPOp>)) ||
        (isa<arith::FPToSIOp>(op) &&
         llvm::all_of(op->getUsers(), llvm::IsaPred<arith::IndexCastOp>)))
      op->getResult(0).setType(IntegerType::get(op->getContext(), 32));
  });
}

/// Whether it only picks the side of a branch that a shader holds.
static bool isChoice(Operation *op) {
  return isa<nngpu::HasMatricesOp>(op) &&
         llvm::all_of(op->getUsers(), [](Operation *user) {
           auto branch = dyn_cast<scf::IfOp>(user);
           return branch && branch.elseBlock() && branch.getResults().empty();
         });
}

namespace {
class KernelLowering {
public:
  using Values = Shader::Values;

  explicit KernelLowering(Shader &b) : b(b) {}

  /// All but its terminator.
  void lower(Block &block) {
    for (Operation &op : block.without_terminator()) {
      if (unknown)
        return;
      if (!isOpTriviallyDead(&op) && !isChoice(&op))
        lower(&op);
    }
  }

  /// The op at which it gave up.
  Operation *unknown = nullptr;

private:
  Values get(ValueRange values) {
    Values all;
    for (Value value : values)
      all.append(lanes.lookup(value));
    return all;
  }
  Value getScalar(Value value) { return lanes.at(value).front(); }

  Values makeVariables(TypeRange types) {
    Values variables;
    for (Type type : types)
      for (int64_t i = 0; i < countLanes(type); ++i)
        variables.push_back(
            b.makeVariable(b.getRegisterType(getElementTypeOrSelf(type))));
    return variables;
  }
  void assign(const Values &variables, ValueRange values) {
    for (auto [variable, lane] : llvm::zip(variables, get(values)))
      b.write(variable, lane);
  }
  void define(ValueRange values, const Values &variables) {
    const Value *next = variables.begin();
    for (Value value : values)
      for (int64_t i = 0; i < countLanes(value.getType()); ++i)
        lanes[value].push_back(b.read(*next++));
  }
  /// Leaves what it yields in `variables`.
  void lowerInto(Block &block, const Values &variables) {
    lower(block);
    assign(variables, block.getTerminator()->getOperands());
  }

  void lowerControl(scf::IfOp op) {
    if (auto choice = op.getCondition().getDefiningOp<nngpu::HasMatricesOp>();
        choice && isChoice(choice))
      return lower(b.useMatrices(choice.getSide()) ? *op.thenBlock()
                                                   : *op.elseBlock());
    Values results = makeVariables(op.getResultTypes());
    auto otherwise = [&] { lowerInto(*op.elseBlock(), results); };
    b.branch(
        getScalar(op.getCondition()),
        [&] { lowerInto(*op.thenBlock(), results); },
        op.elseBlock() ? Shader::Body(otherwise) : Shader::Body());
    define(op.getResults(), results);
  }

  void lowerControl(scf::ForOp op) {
    Values carried = makeVariables(op.getResultTypes()),
           counter = makeVariables(op.getStep().getType());
    assign(carried, op.getInits());
    assign(counter, op.getLowerBound());
    Value index = op.getInductionVar();
    b.repeat(
        [&] {
          define(index, counter);
          return b.make("SLessThan", b.getI1Type(),
                        get({index, op.getUpperBound()}));
        },
        [&] {
          define(op.getRegionIterArgs(), carried);
          lowerInto(*op.getBody(), carried);
          b.write(counter[0], b.make("IAdd", get({index, op.getStep()})));
        });
    define(op.getResults(), carried);
  }

  void lowerControl(scf::WhileOp op) {
    Values carried = makeVariables(op.getInits().getTypes()),
           passed = makeVariables(op.getResultTypes());
    assign(carried, op.getInits());
    b.repeat(
        [&] {
          define(op.getBeforeArguments(), carried);
          lower(*op.getBeforeBody());
          assign(passed, op.getConditionOp().getArgs());
          return unknown ? b.constant(b.getIntegerAttr(b.getI1Type(), 0))
                         : getScalar(op.getConditionOp().getCondition());
        },
        [&] {
          define(op.getAfterArguments(), passed);
          lowerInto(*op.getAfterBody(), carried);
        });
    define(op.getResults(), passed);
  }

  Values lowerConstant(arith::ConstantOp op) {
    auto elements = dyn_cast<DenseElementsAttr>(op.getValue());
    if (!elements)
      return {b.constant(op.getValue())};
    return llvm::map_to_vector<4>(
        elements.getValues<TypedAttr>(),
        [&](TypedAttr element) { return b.constant(element); });
  }

  Values lowerExtract(vector::ExtractOp op) {
    Values all = get(op.getSource());
    if (op.getDynamicPosition().empty())
      return {all[op.getStaticPosition().front()]};
    Value index = getScalar(op.getDynamicPosition().front()), chosen = all[0];
    for (auto [i, lane] : llvm::drop_begin(llvm::enumerate(all)))
      chosen =
          b.make("Select", {b.make("IEqual", b.getI1Type(), {index, b.word(i)}),
                            lane, chosen});
    return {chosen};
  }

  Values lowerByLanes(Operation *op) {
    Values results;
    for (int64_t i = 0; i < countLanes(op->getResult(0).getType()); ++i) {
      auto operands = llvm::map_to_vector(op->getOperands(), [&](Value value) {
        const Values &all = lanes.at(value);
        return all[i % all.size()];
      });
      results.push_back(isa<vector::BroadcastOp>(op) ? operands[0]
                        : isa<nngpu::DotOp>(op)
                            ? b.dot(operands[0], operands[1])
                            : lowerArithmetic(b, op, operands));
    }
    return results;
  }

  /// A null lane means that there is no way.
  Values compute(Operation *op) {
    return TypeSwitch<Operation *, Values>(op)
        .Case([&](arith::ConstantOp own) { return lowerConstant(own); })
        .Case([&](gpu::BlockIdOp) { return Values{b.getGroup()}; })
        .Case([&](gpu::ThreadIdOp) { return Values{b.getThread()}; })
        .Case([&](gpu::SubgroupIdOp) { return Values{b.getSubgroup()}; })
        .Case([&](gpu::SubgroupMmaConstantMatrixOp fill) {
          return Values{b.make("CompositeConstruct",
                               b.getRegisterType(fill.getType()),
                               get(fill.getValue()))};
        })
        .Case([&](gpu::SubgroupMmaLoadMatrixOp load) {
          return Values{b.loadMatrix(load.getType(), load.getSrcMemref(),
                                     getScalar(load.getIndices().front()),
                                     load.getLeadDimension().getZExtValue())};
        })
        .Case([&](gpu::SubgroupMmaComputeOp) {
          return Values{
              b.make("KHR.CooperativeMatrixMulAdd", get(op->getOperands()))};
        })
        .Case([&](gpu::AllReduceOp sum) {
          return Values{sum.getOp() == gpu::AllReduceOperation::ADD &&
                                sum.getType().isF32()
                            ? b.sumOverGroup(getScalar(sum.getValue()))
                            : Value()};
        })
        .Case([&](memref::LoadOp load) {
          return Values{
              b.load(load.getMemRef(), getScalar(load.getIndices().front()))};
        })
        .Case([&](vector::LoadOp load) {
          Value index = getScalar(load.getIndices().front());
          // Four bytes that are wanted as a word.
          if (llvm::all_of(load->getUsers(), llvm::IsaPred<LLVM::BitcastOp>))
            return Values{b.loadWord(load.getBase(), index)};
          return b.loadVector(load.getBase(), index);
        })
        .Case([&](LLVM::BitcastOp word) { return get(word.getArg()); })
        .Case([&](vector::ExtractOp own) { return lowerExtract(own); })
        .Default([&](Operation *) {
          bool isScalar = op->getNumOperands() > 0 &&
                          llvm::all_of(op->getOperands(), [&](Value operand) {
                            return lanes.contains(operand);
                          });
          return isScalar ? lowerByLanes(op) : Values{Value()};
        });
  }

  void lower(Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case<scf::IfOp, scf::ForOp, scf::WhileOp>(
            [&](auto control) { lowerControl(control); })
        .Case([&](gpu::BarrierOp) { b.barrier(); })
        .Case([&](gpu::SubgroupMmaStoreMatrixOp store) {
          b.storeMatrix(getScalar(store.getSrc()), store.getDstMemref(),
                        getScalar(store.getIndices().front()),
                        store.getLeadDimension().getZExtValue());
        })
        .Case<memref::StoreOp, vector::StoreOp>([&](auto store) {
          Value first = getScalar(store.getIndices().front());
          for (auto [i, lane] : llvm::enumerate(get(op->getOperand(0))))
            b.store(lane, op->getOperand(1),
                    i == 0 ? first : b.make("IAdd", {first, b.word(i)}));
        })
        .Default([&](Operation *) {
          Values result =
              op->getNumResults() == 1 ? compute(op) : Values{Value()};
          if (llvm::is_contained(result, Value()))
            unknown = op;
          else
            lanes[op->getResult(0)] = result;
        });
  }

  Shader &b;
  DenseMap<Value, Values> lanes;
};
} // namespace

static LogicalResult verifyMemories(gpu::GPUFuncOp kernel) {
  for (Type memory : kernel.front().getArgumentTypes())
    if (auto type = dyn_cast<MemRefType>(memory);
        !type || !type.hasStaticShape() || type.getRank() != 1)
      return kernel.emitOpError("must take only static memrefs of one axis");
  return success();
}

FailureOr<std::string> nn::compileSpirv(gpu::GPUModuleOp module,
                                        std::vector<nn_gpu_shader> &shaders) {
  // Each shader of a kernel gives up one more of these, the rarest first.
  constexpr uint32_t dispensable[] = {
      NN_GPU_HAS_MATRICES_16,         NN_GPU_HAS_MATRICES_8,
      NN_GPU_HAS_DOT_PRODUCT,         NN_GPU_HAS_8_BIT_STORAGE,
      NN_GPU_HAS_SUBGROUP_ARITHMETIC, NN_GPU_HAS_16_BIT_STORAGE};
  std::string source;
  for (auto [number, original] :
       llvm::enumerate(module.getOps<gpu::GPUFuncOp>())) {
    if (failed(verifyMemories(original)))
      return failure();
    OwningOpRef<gpu::GPUFuncOp> kernel = original.clone();
    narrowPositions(*kernel);
    // Vulkan's own may round towards zero, which adds up over the layers.
    expandHalfRounding(*kernel);
    for (uint32_t allowed = ~0U;;) {
      Shader shader(*kernel, allowed);
      KernelLowering lowering(shader);
      lowering.lower(kernel->front());
      if (lowering.unknown)
        return lowering.unknown->emitOpError("has no form in SPIR-V");
      auto words = shader.serialize();
      if (failed(words))
        return failure();
      shaders.push_back({sizeof(nn_gpu_shader), uint32_t(number),
                         shader.features, shader.sharedBytes,
                         uint32_t(source.size()), uint32_t(words->size())});
      source.append(reinterpret_cast<const char *>(words->data()),
                    words->size_in_bytes());
      const uint32_t *next = llvm::find_if(
          dispensable, [&](uint32_t one) { return shader.features & one; });
      if (next == std::end(dispensable))
        break;
      allowed &= ~*next;
    }
  }
  return source;
}
