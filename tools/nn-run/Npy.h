// NumPy's .npy format, versions 1 to 3.
#ifndef NN_RUN_NPY_H
#define NN_RUN_NPY_H

#include "Array.h"

#include <string_view>

namespace nn::run {

/// Takes either byte order, and Fortran order. Throws Failure.
Array decodeNpy(std::string_view file);
Array readNpy(const std::string &path);

/// What comes before the array's data in its file.
std::string npyHeader(const Array &array);

} // namespace nn::run

#endif // NN_RUN_NPY_H
