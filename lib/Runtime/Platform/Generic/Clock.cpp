#include "nn/Runtime/Platform/Clock.h"

#include "nn/Runtime/arena.h"

[[gnu::weak]] int64_t nn_clock_ns() { return 0; }

int64_t nn::runtime::now() { return nn_clock_ns(); }
