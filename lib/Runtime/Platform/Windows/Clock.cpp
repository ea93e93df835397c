#include "nn/Runtime/Platform/Clock.h"

#include "Win32.h"

namespace nn::runtime {

int64_t now() {
  LARGE_INTEGER count, rate;
  QueryPerformanceCounter(&count);
  QueryPerformanceFrequency(&rate);
  return count.QuadPart / rate.QuadPart * second +
         count.QuadPart % rate.QuadPart * second / rate.QuadPart;
}

} // namespace nn::runtime
