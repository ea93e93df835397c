// What libnnrt.a adds to a program that has a driver, and to no other: the
// image of nn-driver-host, and compilations that use devices. The host needs
// neither.

#include "Api/DeviceHandles.h"
#include "Isolation/HostImage.h"

[[gnu::used]] static auto *const linksDevices = &nn::runtime::devicesOf;

#ifdef NN_HOST_PROGRAM
#if defined(__APPLE__)
#define NN_SECTION "__TEXT, __nn_host_image"
#elif defined(_WIN32)
#define NN_SECTION ".rdata$nn_host_image, \"dr\""
#else
#define NN_SECTION ".rodata.nn_host_image, \"a\""
#endif

// It has one symbol, since a linker for Mach-O may move what follows each.
asm(".section " NN_SECTION "\n"
    ".balign 4\n"
    "nn_host_image:\n"
    ".4byte 2f - 1f\n"
    "1: .incbin \"" NN_HOST_PROGRAM "\"\n"
    "2: .text");

/// Its length, and then its bytes.
extern "C" [[gnu::visibility("hidden")]] const uint32_t
    hostImageWords[] asm("nn_host_image");

nn::runtime::Bytes nn::runtime::hostImage() {
  return bytesAt(hostImageWords + 1, hostImageWords[0]);
}
#else
nn::runtime::Bytes nn::runtime::hostImage() { return {}; }
#endif
