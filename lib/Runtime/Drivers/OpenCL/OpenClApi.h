// The part of OpenCL 1.2 that the driver uses, so that building needs no SDK.
#ifndef NN_RUNTIME_DRIVERS_OPENCL_OPENCLAPI_H
#define NN_RUNTIME_DRIVERS_OPENCL_OPENCLAPI_H

#include "Runtime/Drivers/GPU/VendorLibrary.h"

#include <cstdint>

namespace nn::runtime {

struct OpenClApi : VendorLibrary {
  using Handle = void *;
  using Release = int32_t (*)(Handle);
  using GetInfo = int32_t (*)(Handle, uint32_t, size_t, void *, size_t *);
  using GetInfoOn = int32_t (*)(Handle, Handle device, uint32_t, size_t, void *,
                                size_t *);
  using Copy = int32_t (*)(Handle queue, Handle memory, uint32_t blocks,
                           size_t offset, size_t bytes, const void *host,
                           uint32_t, const Handle *, Handle *);

  static constexpr uint64_t gpuType = 1 << 2, otherTypes = 1 << 1 | 1 << 3,
                            readWrite = 1, hasFma = 1 << 5,
                            hasExactDivision = 1 << 7;
  static constexpr uint32_t deviceName = 0x102B, driverVersion = 0x102D,
                            deviceVersion = 0x102F, extensions = 0x1030,
                            binarySizes = 0x1165, binaries = 0x1166,
                            buildLog = 0x1183;
  // Limits of a device, and then of a kernel on it.
  static constexpr uint32_t largestBuffer = 0x1010, parameterBytes = 0x1017,
                            floatAbilities = 0x101B, sharedBytes = 0x1023,
                            kernelThreads = 0x11B0, kernelSharedBytes = 0x11B2;

  OpenClApi() : VendorLibrary(vendorNames.openCl) {}

  int32_t (*getPlatforms)(uint32_t, Handle *,
                          uint32_t *) = find("clGetPlatformIDs");
  int32_t (*getDevices)(Handle, uint64_t, uint32_t, Handle *,
                        uint32_t *) = find("clGetDeviceIDs");
  GetInfo getDeviceInfo = find("clGetDeviceInfo");
  Handle (*createContext)(const intptr_t *, uint32_t, const Handle *, void *,
                          void *, int32_t *) = find("clCreateContext");
  Handle (*createQueue)(Handle, Handle, uint64_t,
                        int32_t *) = find("clCreateCommandQueue");
  Handle (*createBuffer)(Handle, uint64_t, size_t, void *,
                         int32_t *) = find("clCreateBuffer");
  Handle (*createFromSource)(Handle, uint32_t, const char **, const size_t *,
                             int32_t *) = find("clCreateProgramWithSource");
  Handle (*createFromBinary)(Handle, uint32_t, const Handle *, const size_t *,
                             const char **, int32_t *,
                             int32_t *) = find("clCreateProgramWithBinary");
  int32_t (*build)(Handle, uint32_t, const Handle *, const char *, void *,
                   void *) = find("clBuildProgram");
  GetInfoOn getBuildInfo = find("clGetProgramBuildInfo"),
            getKernelInfo = find("clGetKernelWorkGroupInfo");
  GetInfo getProgramInfo = find("clGetProgramInfo");
  Handle (*createKernel)(Handle, const char *,
                         int32_t *) = find("clCreateKernel");
  int32_t (*setArgument)(Handle, uint32_t, size_t,
                         const void *) = find("clSetKernelArg");
  int32_t (*launch)(Handle, Handle, uint32_t, const size_t *, const size_t *,
                    const size_t *, uint32_t, const Handle *,
                    Handle *) = find("clEnqueueNDRangeKernel");
  Copy write = find("clEnqueueWriteBuffer"), read = find("clEnqueueReadBuffer");
  int32_t (*wait)(uint32_t, const Handle *) = find("clWaitForEvents");
  int32_t (*finish)(Handle) = find("clFinish");
  Release releaseContext = find("clReleaseContext"),
          releaseQueue = find("clReleaseCommandQueue"),
          releaseMemory = find("clReleaseMemObject"),
          releaseProgram = find("clReleaseProgram"),
          releaseKernel = find("clReleaseKernel"),
          releaseEvent = find("clReleaseEvent");
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DRIVERS_OPENCL_OPENCLAPI_H
