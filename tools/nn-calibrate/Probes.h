// The small models by which devices are timed.
#ifndef NN_TOOLS_NN_CALIBRATE_PROBES_H
#define NN_TOOLS_NN_CALIBRATE_PROBES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace nn {

/// An op whose result has its input's shape, so that it can be repeated.
struct Probe {
  llvm::StringRef op, attributes;
  llvm::SmallVector<int64_t> shape, weights;
  int64_t operationsPerElement;

  /// The same op, with next to no work.
  Probe shrunk() const;
  double countBytes(llvm::StringRef type) const;
  double countOperations() const;
  /// The text of a model that applies the op `length` times.
  std::string write(llvm::StringRef type, int length) const;
};

/// The types that probes can have.
inline constexpr llvm::StringLiteral kProbeTypes[] = {"float32", "int8",
                                                      "uint8"};

llvm::ArrayRef<Probe> getProbes();
/// Held back by arithmetic, and by memory.
const Probe &getArithmeticProbe();
const Probe &getMemoryProbe();
/// Large enough for every tile of a GPU.
const Probe &getTileProbe();

} // namespace nn

#endif // NN_TOOLS_NN_CALIBRATE_PROBES_H
