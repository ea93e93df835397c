#ifndef NN_BUILDERS_FOURIER_H
#define NN_BUILDERS_FOURIER_H

#include "nn/Builders/Complex.h"

namespace nn {

/// The discrete Fourier transform of the last axis, which is not empty.
ComplexParts transformFourier(GraphBuilder &b, ComplexParts signal);

} // namespace nn

#endif // NN_BUILDERS_FOURIER_H
