#include "Runtime/Platform/CpuFeatures.h"

#include <csignal>
#include <gtest/gtest.h>
#include <unistd.h>
#include <vector>

using namespace nn::runtime;

/// Ends the process with 0 if AMX is refused and the stack is left as it was.
static void askWithSmallSignalStack() {
  // The SIGSTKSZ of old programs, which is less than AMX's state.
  std::vector<char> memory(8192);
  stack_t stack{
      .ss_sp = memory.data(), .ss_flags = 0, .ss_size = memory.size()},
      after{};
  bool isKept = sigaltstack(&stack, nullptr) == 0 &&
                !enableCpuFeatures(NN_CPU_AMX) &&
                sigaltstack(nullptr, &after) == 0 && after.ss_sp == stack.ss_sp;
  _exit(isKept ? 0 : 1);
}

TEST(CpuFeatures, AmxIsRefusedWhereItWouldOverflowASignalStack) {
  if (hostArchitecture != NN_ARCH_X86_64)
    GTEST_SKIP();
  // A new process, since the permission is for good.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(askWithSmallSignalStack(), testing::ExitedWithCode(0), "");
}

TEST(CpuFeatures, OthersNeedNoPermission) {
  EXPECT_TRUE(enableCpuFeatures(hostCpuFeatures() & ~uint64_t{NN_CPU_AMX}));
}
