#ifndef NN_RUNTIME_API_LIBRARYAPI_H
#define NN_RUNTIME_API_LIBRARYAPI_H

#include "Runtime/Execution/Devices/DeviceCompilation.h"

namespace nn::runtime {

/// The reference is weak, so it is null in a program that never opens a
/// library, and pulls nothing into it.
[[gnu::weak]] ModelOrigin findOrigin(const nn_model *model);

} // namespace nn::runtime

#endif // NN_RUNTIME_API_LIBRARYAPI_H
