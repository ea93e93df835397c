#include "nn/Support/Arena.h"

#include <gtest/gtest.h>

#include <random>

// The two counts lie on either side of where the planner changes its method.
TEST(Arena, BuffersThatLiveTogetherLieApartAndMemoryIsReused) {
  constexpr int64_t maxBytes = 5000, maxLife = 20;
  for (int64_t count : {300, 30'000}) {
    std::mt19937 random(count);
    std::vector<nn::ArenaBuffer> buffers;
    buffers.reserve(count);
    for (int64_t time = 0; time < count; ++time)
      buffers.push_back({static_cast<int64_t>(random() % maxBytes), time,
                         time + static_cast<int64_t>(random() % maxLife)});
    int64_t size = nn::planArena(buffers);
    EXPECT_FALSE(nn::findOverlap(buffers));
    EXPECT_LE(size, maxBytes * maxLife);
    for (const nn::ArenaBuffer &buffer : buffers)
      ASSERT_LE(buffer.offset + buffer.bytes, size);
  }
}
