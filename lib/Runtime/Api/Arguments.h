// What every entry point of the C API needs.
#ifndef NN_RUNTIME_API_ARGUMENTS_H
#define NN_RUNTIME_API_ARGUMENTS_H

#include "Runtime/Model/AbiStruct.h"
#include "Runtime/Support/Error.h"

#define NN_REQUIRE(pointer)                                                    \
  do {                                                                         \
    if (!(pointer))                                                            \
      return ::nn::runtime::fail(NN_INVALID_ARGUMENT, "%s: `%s` is null",      \
                                 __func__, #pointer);                          \
  } while (false)

#endif // NN_RUNTIME_API_ARGUMENTS_H
