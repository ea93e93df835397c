#ifndef NN_BUILDERS_FINGERPRINT_H
#define NN_BUILDERS_FINGERPRINT_H

#include "nn/Builders/Expr.h"

namespace nn {

/// FarmHash's Fingerprint64, of each row of `length` bytes on a tensor's last
/// axis. A row has at least four bytes. The result keeps an axis of size 1.
Expr fingerprint64(Expr keys, int64_t length);

} // namespace nn

#endif // NN_BUILDERS_FINGERPRINT_H
