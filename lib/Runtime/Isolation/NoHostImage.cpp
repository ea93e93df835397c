// For nn-driver-host itself, which starts no other and cannot hold its own
// image.

#include "HostImage.h"

nn::runtime::Bytes nn::runtime::hostImage() { return {}; }
