#include "mlir/Parser/Parser.h"
#include "nn/Dialect/IR/Ops.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace nn;

static DenseSet<Value> getSources(Operation *op, Value target) {
  RegionBranchInverseSuccessorMapping sources;
  cast<RegionBranchOpInterface>(op).getSuccessorInputOperandMapping(sources);
  DenseSet<Value> values;
  for (OpOperand *use : sources.lookup(target))
    values.insert(use->get());
  return values;
}

TEST(ControlFlow, TellsMlirWhereValuesGo) {
  MLIRContext context;
  context.loadDialect<NNDialect>();
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(R"(
    !t = tensor<i1>
    %flag = nn.constant dense<true> : !t
    %chosen = nn.if %flag : (!t) -> !t {
      nn.yield %flag : !t
    } else {
      %other = nn.constant dense<false> : !t
      nn.yield %other : !t
    }
    %last, %all = nn.loop %flag(%chosen) : (!t, !t) -> (!t, tensor<?xi1>) {
    ^bb0(%carried: !t):
      %next = nn.xor %carried, %flag : (!t, !t) -> !t
      nn.yield %carried, %next, %flag : !t, !t, !t
    })",
                                                             &context);
  ASSERT_TRUE(module);
  IfOp branch = *module->getOps<IfOp>().begin();
  LoopOp loop = *module->getOps<LoopOp>().begin();
  auto getFirstResult = [](Region &region) {
    return region.front().front().getResult(0);
  };

  EXPECT_EQ(getSources(branch, branch.getResult(0)),
            (DenseSet<Value>{branch.getCondition(),
                             getFirstResult(branch.getElseRegion())}));
  DenseSet<Value> carried{branch.getResult(0), getFirstResult(loop.getBody())};
  EXPECT_EQ(getSources(loop, loop.getBody().getArgument(0)), carried);
  EXPECT_EQ(getSources(loop, loop.getResult(0)), carried);
  EXPECT_TRUE(getSources(loop, loop.getResult(1)).empty());
}
