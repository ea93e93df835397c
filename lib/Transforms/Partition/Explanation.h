#ifndef NN_TRANSFORMS_PARTITION_EXPLANATION_H
#define NN_TRANSFORMS_PARTITION_EXPLANATION_H

#include "Steps.h"
#include "llvm/Support/JSON.h"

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
    /// The branches and loops around it.
    unsigned depth;
    bool overlaps;
  };
  /// Of a plan for fewer devices.
  struct Summary {
    llvm::SmallVector<std::string> devices;
    size_t stepCount;
    double microseconds;
  };

  Explanation(const PlacedGraph &plan, const Machine &machine,
              const Steps &formed, Preference preference, bool weighsCosts);

  Summary summarize() const;
  void printText(llvm::raw_ostream &out) const;
  void printJson(llvm::raw_ostream &out) const;
  void printDot(llvm::raw_ostream &out) const;
  llvm::json::Object toJson() const;

  std::vector<Entry> steps;
  double microseconds = 0;
  /// Infinite if an op cannot run there.
  double cpuMicroseconds = 0;
  std::vector<Summary> otherPlans;

private:
  /// Returns the block's time.
  double addBlock(mlir::Block &block, const Steps &formed, unsigned depth);

  const Legality &legality;
  const Machine &machine;
  Preference preference;
  bool weighsCosts;
};

} // namespace nn

#endif // NN_TRANSFORMS_PARTITION_EXPLANATION_H
