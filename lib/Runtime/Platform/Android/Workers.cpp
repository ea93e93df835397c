#include "Runtime/Platform/Posix/System.h"

namespace nn::runtime {

// Android moves an app's threads between CPUs itself.
void setUpWorker(pthread_t thread) { pthread_setname_np(thread, "nn-worker"); }

} // namespace nn::runtime
