// For the targets whose instruction set is chosen when the model is compiled.

#include "CpuFeatures.h"

uint64_t nn::runtime::systemCpuFeatures() { return 0; }

bool nn::runtime::enableCpuFeatures(uint64_t) { return true; }
