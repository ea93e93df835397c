#ifndef NN_LIB_TRANSFORMS_FORECAST_H
#define NN_LIB_TRANSFORMS_FORECAST_H

#include "CostGraph.h"
#include "Partitioning.h"

namespace nn {

/// What the device file's figures predict for a graph: time, or energy under
/// `Preference::LowPower`. The ops are in the order of `offers`.
CostGraph forecast(mlir::Block &graph, const Offers &offers,
                   const Machine &machine, Preference preference);

/// What the op takes on a device that has figures for it, as a multiple of what
/// it takes on the CPU.
double getRatio(mlir::Operation *op, const Device &device,
                Preference preference);

} // namespace nn

#endif // NN_LIB_TRANSFORMS_FORECAST_H
