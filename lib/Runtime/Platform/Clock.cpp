#include "nn/Runtime/Platform/Clock.h"

#include <ctime>

int64_t nn::runtime::now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * second + time.tv_nsec;
}
