#ifndef NN_CODEGEN_CPU_EMIT_WORKSPACES_H
#define NN_CODEGEN_CPU_EMIT_WORKSPACES_H

#include "RegionFunction.h"

namespace nn::cpu {

/// Each thread's own memory, which all of a function's kernels use in turn.
/// Only a run knows the number of threads, so it is a working buffer. A
/// microcontroller has one, and must know its memory beforehand.
class Workspaces {
public:
  /// The first that holds no tensor of the region.
  static int64_t findFreeBuffer(RegionOp region);

  Workspaces(RegionFunction &f, int64_t buffer, int64_t bytes,
             mlir::Location loc);

  /// The last arguments of a `KernelFunction`.
  std::array<mlir::Value, 3> startLaunch();

private:
  RegionFunction &f;
  int64_t bytes;
  mlir::Value memory, launches;
};

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_EMIT_WORKSPACES_H
