#ifndef NN_RUNTIME_EXECUTION_PLANCHOOSER_H
#define NN_RUNTIME_EXECUTION_PLANCHOOSER_H

#include "Lane.h"

namespace nn::runtime {

/// Gives each run the best plan whose devices are ready: by the compiler's
/// order, or by the times that it measures.
class PlanChooser {
public:
  PlanChooser(const Compilation &compilation, const Tensors &tensors,
              const Lanes &lanes, Report &report, RunTerms &terms)
      : compilation(compilation), tensors(tensors), lanes(lanes),
        report(report), terms(terms) {}

  /// The run has begun on the plan's lanes afterwards.
  const Plan &choose(bool mayGoByTime);
  /// After a run that succeeded.
  void recordTime();

private:
  bool isReady(const Plan &plan);

  const Compilation &compilation;
  const Tensors &tensors;
  const Lanes &lanes;
  Report &report;
  RunTerms &terms;
  PlanRace *race = nullptr; ///< Null unless the run is timed for it.
  int64_t start = 0;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_PLANCHOOSER_H
