// The part of CUDA's driver API that the driver uses, so that building needs no
// toolkit. It is all in drivers for CUDA 11.4 and later.
#ifndef NN_RUNTIME_DRIVERS_CUDA_CUDAAPI_H
#define NN_RUNTIME_DRIVERS_CUDA_CUDAAPI_H

#include "Runtime/Drivers/GPU/VendorLibrary.h"

#include <cstdint>

namespace nn::runtime {

struct CudaApi : VendorLibrary {
  using Handle = void *;
  using Use = int (*)(Handle);

  static constexpr unsigned nonBlocking = 1;
  static constexpr int captureThisThread = 1, errorLog = 5, errorLogBytes = 6,
                       ptxInput = 1, mostThreads = 0, majorVersion = 75,
                       minorVersion = 76;

  CudaApi() : VendorLibrary(vendorNames.cuda) {}

  int (*init)(unsigned) = find("cuInit");
  int (*getErrorName)(int, const char **) = find("cuGetErrorName");
  int (*getDevice)(int *, int) = find("cuDeviceGet");
  int (*getDeviceAttribute)(int *, int, int) = find("cuDeviceGetAttribute");
  int (*createContext)(Handle *, unsigned, int) = find("cuCtxCreate_v2");
  Use pushContext = find("cuCtxPushCurrent_v2");
  int (*popContext)(Handle *) = find("cuCtxPopCurrent_v2");
  int (*createStream)(Handle *, unsigned) = find("cuStreamCreate");
  Use synchronize = find("cuStreamSynchronize");
  int (*allocate)(uint64_t *, size_t) = find("cuMemAlloc_v2");
  int (*free)(uint64_t) = find("cuMemFree_v2");
  int (*upload)(uint64_t, const void *, size_t,
                Handle) = find("cuMemcpyHtoDAsync_v2");
  int (*download)(void *, uint64_t, size_t,
                  Handle) = find("cuMemcpyDtoHAsync_v2");
  int (*createLinker)(unsigned, int *, void **,
                      Handle *) = find("cuLinkCreate_v2");
  int (*addToLinker)(Handle, int, const void *, size_t, const char *, unsigned,
                     int *, void **) = find("cuLinkAddData_v2");
  int (*completeLinker)(Handle, const char **,
                        size_t *) = find("cuLinkComplete");
  int (*loadModule)(Handle *, const void *) = find("cuModuleLoadData");
  int (*getFunction)(Handle *, Handle,
                     const char *) = find("cuModuleGetFunction");
  int (*getAttribute)(int *, int, Handle) = find("cuFuncGetAttribute");
  int (*launch)(Handle, unsigned, unsigned, unsigned, unsigned, unsigned,
                unsigned, unsigned, Handle, void **,
                void **) = find("cuLaunchKernel");
  int (*beginCapture)(Handle, int) = find("cuStreamBeginCapture_v2");
  int (*endCapture)(Handle, Handle *) = find("cuStreamEndCapture");
  int (*instantiate)(Handle *, Handle,
                     uint64_t) = find("cuGraphInstantiateWithFlags");
  int (*replay)(Handle, Handle) = find("cuGraphLaunch");
  Use destroyContext = find("cuCtxDestroy_v2"),
      destroyLinker = find("cuLinkDestroy"),
      unloadModule = find("cuModuleUnload"),
      destroyGraph = find("cuGraphDestroy"),
      destroyInstance = find("cuGraphExecDestroy");
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DRIVERS_CUDA_CUDAAPI_H
