#ifndef NN_RUNTIME_PLATFORM_LIBRARYPROBE_H
#define NN_RUNTIME_PLATFORM_LIBRARYPROBE_H

#include "nn/Runtime/model_abi.h"

#include "nn/Runtime/Platform/FileDescriptor.h"
#include <string>

namespace nn::runtime {

/// Checks that the open file is a whole model library for this machine, and
/// finds its model's symbol. It only reads: the loader would crash on a file
/// that was cut, and run the constructors of a foreign one.
nn_status findModelSymbol(const FileDescriptor &file, std::string &symbol);

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_LIBRARYPROBE_H
