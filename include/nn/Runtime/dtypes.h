/* The facts of each nn_dtype, for the compiler and the runtime alike. */
#ifndef NN_RUNTIME_DTYPES_H
#define NN_RUNTIME_DTYPES_H

#include "model_abi.h"

/* Calls X(code, name, kind, bytes, cName) for each, in the order of their
 * codes. The name and the kind are NumPy's, and cName is the type that holds
 * one. */
#define NN_FOR_EACH_DTYPE(X)                                                   \
  X(NN_FLOAT32, "float32", 'f', 4, "float")                                    \
  X(NN_FLOAT16, "float16", 'f', 2, "uint16_t")                                 \
  X(NN_FLOAT64, "float64", 'f', 8, "double")                                   \
  X(NN_BOOL, "bool", 'b', 1, "uint8_t")                                        \
  X(NN_INT8, "int8", 'i', 1, "int8_t")                                         \
  X(NN_UINT8, "uint8", 'u', 1, "uint8_t")                                      \
  X(NN_INT16, "int16", 'i', 2, "int16_t")                                      \
  X(NN_UINT16, "uint16", 'u', 2, "uint16_t")                                   \
  X(NN_INT32, "int32", 'i', 4, "int32_t")                                      \
  X(NN_UINT32, "uint32", 'u', 4, "uint32_t")                                   \
  X(NN_INT64, "int64", 'i', 8, "int64_t")                                      \
  X(NN_UINT64, "uint64", 'u', 8, "uint64_t")                                   \
  X(NN_COMPLEX64, "complex64", 'c', 8, "float _Complex")                       \
  X(NN_COMPLEX128, "complex128", 'c', 16, "double _Complex")

#endif /* NN_RUNTIME_DTYPES_H */
