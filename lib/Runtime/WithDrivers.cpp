// What libnnrt.a adds to a program that has a driver, and to no other: the
// image of nn-driver-host, and compilations that use devices. The host needs
// neither.

#include "Api/DeviceHandles.h"
#include "Isolation/HostImage.h"

[[gnu::used]] static auto *const linksDevices = &nn::runtime::devicesOf;

asm(".pushsection .rodata.nn_host_image, \"a\"\n"
    "nn_host_image:\n"
    ".incbin \"" NN_HOST_PROGRAM "\"\n"
    "nn_host_image_end:\n"
    ".popsection");

extern "C" [[gnu::visibility("hidden")]] const std::byte nn_host_image[],
    nn_host_image_end[];

nn::runtime::Bytes nn::runtime::hostImage() {
  return {nn_host_image, nn_host_image_end};
}
