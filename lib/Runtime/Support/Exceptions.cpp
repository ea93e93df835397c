// For the parts of the runtime that use the C++ library.

#include "Buffer.h"

#include <new>

namespace nn::runtime {

nn_status failWithException() {
  try {
    throw;
  } catch (const std::bad_alloc &) {
    return fail(NN_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception &exception) {
    return fail(NN_FAILED, "%s", exception.what());
  }
}

Buffer::Buffer(uint64_t size) {
  if (allocate(size) != NN_OK)
    throw std::bad_alloc();
}

} // namespace nn::runtime
