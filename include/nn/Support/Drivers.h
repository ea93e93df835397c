// What the device file and the emitters both know about drivers.
#ifndef NN_SUPPORT_DRIVERS_H
#define NN_SUPPORT_DRIVERS_H

#include "llvm/ADT/StringRef.h"

namespace nn {

inline constexpr llvm::StringLiteral kSimDriver = "sim";
inline constexpr llvm::StringLiteral kOpenClDriver = "opencl";
inline constexpr llvm::StringLiteral kCudaDriver = "cuda";
inline bool isGpuDriver(llvm::StringRef driver) {
  return driver == kOpenClDriver || driver == kCudaDriver;
}

/// The drivers in the runtime's archive, for which the compiler makes code.
inline constexpr llvm::StringLiteral kBuiltInDrivers[] = {"sim", kOpenClDriver,
                                                          kCudaDriver};

/// Among the options of a device that takes portable graphs. It is for the
/// emitter, and stays out of the object.
inline constexpr llvm::StringLiteral kPayloadOption = "nn.payload";
inline constexpr llvm::StringLiteral kGraphPayload = "graph";

/// The ops that nn/Runtime/graph.h defines.
inline constexpr llvm::StringLiteral kPortableOps[] = {"nn.conv2d",
                                                       "nn.depthwise_conv2d",
                                                       "nn.transpose_conv2d",
                                                       "nn.matmul",
                                                       "nn.max_pool2d",
                                                       "nn.avg_pool2d",
                                                       "nn.add",
                                                       "nn.sub",
                                                       "nn.mul",
                                                       "nn.div",
                                                       "nn.max",
                                                       "nn.min",
                                                       "nn.prelu",
                                                       "nn.abs",
                                                       "nn.neg",
                                                       "nn.exp",
                                                       "nn.log",
                                                       "nn.sqrt",
                                                       "nn.rsqrt",
                                                       "nn.tanh",
                                                       "nn.sigmoid",
                                                       "nn.hard_swish",
                                                       "nn.gelu",
                                                       "nn.clamp",
                                                       "nn.softmax",
                                                       "nn.layer_norm",
                                                       "nn.reduce",
                                                       "nn.copy",
                                                       "nn.reshape",
                                                       "nn.transpose",
                                                       "nn.concat",
                                                       "nn.slice",
                                                       "nn.pad",
                                                       "nn.quantize",
                                                       "nn.dequantize"};

} // namespace nn

#endif // NN_SUPPORT_DRIVERS_H
