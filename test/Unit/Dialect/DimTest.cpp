#include "mlir/IR/Threading.h"
#include "nn/Dialect/Shape/Symbols.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace nn;

TEST(Dim, BelongsToItsContext) {
  MLIRContext first, second;
  Dim x = makeSizeSymbol(&first), y = makeSizeSymbol(&second);
  EXPECT_EQ(x.str(), "s0");
  EXPECT_EQ(y.str(), "s0");
  EXPECT_NE(x, y);
}

TEST(Dim, IsTheSameOnEveryThread) {
  MLIRContext context;
  Dim x = makeSizeSymbol(&context), y = makeSizeSymbol(&context);
  constexpr int64_t count = 2000;
  std::vector<Dim> sizes(2 * count);
  parallelFor(&context, 0, sizes.size(), [&](size_t i) {
    int64_t n = i / 2 + 1;
    sizes[i] =
        floorDiv(i % 2 ? (x + n) * (x - n) + y : y + x * x - n * n, n + 1);
  });
  for (int64_t i = 0; i < count; ++i)
    ASSERT_EQ(sizes[2 * i], sizes[2 * i + 1]) << sizes[2 * i].str();
}
