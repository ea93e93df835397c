#include "Transforms/Partition/Placement.h"

#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace nn;

namespace {
/// The device takes the first op, and not the second.
struct PlacementTest : testing::Test {
  PlacementTest() {
    context.loadDialect<NNDialect>();
    module = parseSourceString<ModuleOp>(R"(
      %0 = nn.iota 4 : tensor<4xi32> loc("count")
      %1 = nn.neg %0 : (tensor<4xi32>) -> tensor<4xi32> loc("negate"))",
                                         &context);
    first = &module->getBody()->front();
    second = first->getNextNode();
    legality[first] = {"", ""};
    legality[second] = {"does not take it", ""};
    machine.devices.emplace_back().name = "npu";
    placement.devices[first] = 0;
    placement.devices[second] = 1;
  }

  std::string verify() {
    std::string error;
    ScopedDiagnosticHandler handler(
        &context, [&](Diagnostic &diagnostic) { error = diagnostic.str(); });
    bool hasFailed = failed(placement.verify(legality, machine));
    EXPECT_EQ(hasFailed, !error.empty());
    return error;
  }

  MLIRContext context;
  OwningOpRef<ModuleOp> module;
  Operation *first, *second;
  Legality legality;
  Machine machine;
  Placement placement;
};
} // namespace

TEST_F(PlacementTest, PrintsEachOpsDevice) {
  EXPECT_EQ(verify(), "");
  std::string text;
  llvm::raw_string_ostream os(text);
  placement.print(os, machine);
  EXPECT_EQ(text,
            "nn.iota of node 'count' on npu\nnn.neg of node 'negate' on cpu\n");
}

TEST_F(PlacementTest, RefusesADeviceThatCannotRunTheOp) {
  placement.devices[second] = 0;
  EXPECT_EQ(verify(), "'nn.neg' op is placed on npu, which does not take it");
}

TEST_F(PlacementTest, RefusesAnOpWithoutADevice) {
  placement.devices[first] = 2;
  EXPECT_EQ(verify(), "'nn.iota' op is placed on no device");
  placement.devices.erase(first);
  EXPECT_EQ(verify(), "'nn.iota' op is placed on no device");
}

TEST_F(PlacementTest, RefusesAnOpThatIsNotToBePlaced) {
  legality.erase(second);
  EXPECT_EQ(verify(), "'nn.neg' op is placed, but is not an op to place");
}
