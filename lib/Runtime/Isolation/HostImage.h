#ifndef NN_RUNTIME_ISOLATION_HOSTIMAGE_H
#define NN_RUNTIME_ISOLATION_HOSTIMAGE_H

#include "nn/Runtime/Support/Bytes.h"

namespace nn::runtime {

/// The program nn-driver-host, so that an application needs no file of ours.
/// Empty on a system that would not start it.
Bytes hostImage();

} // namespace nn::runtime

#endif // NN_RUNTIME_ISOLATION_HOSTIMAGE_H
