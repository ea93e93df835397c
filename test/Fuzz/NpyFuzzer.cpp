// Any bytes are refused, or give an array that survives being written.

#include "Failure.h"
#include "Npy.h"

#include <cstdlib>

using namespace nn::run;

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  Array read;
  try {
    read = decodeNpy({data, size});
  } catch (const Failure &) {
    return 0;
  }
  Array again = decodeNpy(npyHeader(read) +
                          std::string(read.data.begin(), read.data.end()));
  if (again.dtype != read.dtype || again.shape != read.shape ||
      again.data != read.data)
    std::abort();
  return 0;
}
