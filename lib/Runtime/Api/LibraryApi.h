#ifndef NN_RUNTIME_API_LIBRARYAPI_H
#define NN_RUNTIME_API_LIBRARYAPI_H

#include "Runtime/Execution/Devices/DeviceCompilation.h"

namespace nn::runtime {

/// A program that never opens a library has only a weak stand-in.
ModelOrigin findOrigin(const nn_model *model);

} // namespace nn::runtime

#endif // NN_RUNTIME_API_LIBRARYAPI_H
