#ifndef NN_TRANSFORMS_PARTITION_EXPLANATION_H
#define NN_TRANSFORMS_PARTITION_EXPLANATION_H

#include "Steps.h"

namespace nn {

/// A plan, as `--explain` tells it.
struct Explanation {
  struct Op {
    mlir::Operation *op;
    /// What each device said.
    std::string reason;
  };
  struct Entry {
    std::string device;
    size_t deviceIndex;
    double microseconds, bytesMoved;
    std::vector<Op> ops;
  };

  Explanation(mlir::Block &graph, const Legality &legality,
              const Machine &machine, llvm::ArrayRef<Step> plan,
              Preference preference, bool weighsCosts);

  void printText(llvm::raw_ostream &out) const;
  void printJson(llvm::raw_ostream &out) const;
  void printDot(llvm::raw_ostream &out) const;

  std::vector<Entry> steps;
  double microseconds = 0;
  /// Infinite if an op cannot run there.
  double cpuMicroseconds = 0;
};

} // namespace nn

#endif // NN_TRANSFORMS_PARTITION_EXPLANATION_H
