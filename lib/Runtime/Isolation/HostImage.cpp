#include "HostImage.h"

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
