// What RNN, GRU and LSTM have in common: their inputs, and the walk over time.
#ifndef NN_IMPORT_ONNX_OPS_UTILS_RECURRENTLAYER_H
#define NN_IMPORT_ONNX_OPS_UTILS_RECURRENTLAYER_H

#include "Activations.h"

#include "nn/Builders/ControlFlow.h"

namespace nn::onnx {

/// Multiplies [rows, inputs] by weights.
using Product = std::function<Expr(Expr rows)>;

/// One direction of a layer.
struct Cell {
  /// Gives each gate's share of the input, for all steps at once.
  Product project;
  /// From one step's rows of that, and the state, to the next state. Its first
  /// tensor is the output.
  std::function<Values(Expr projected, llvm::ArrayRef<Expr> state)> advance;
};

class RecurrentLayer {
public:
  /// `activations` are one direction's defaults.
  static mlir::FailureOr<RecurrentLayer>
  read(Node &node, int64_t gates, Dim units, Dim features,
       llvm::ArrayRef<llvm::StringRef> activations);

  /// A direction's part of an input that is [directions, `shape`...], which is
  /// zeros if it is left out.
  Expr getParameter(size_t input, llvm::StringRef role, int64_t direction,
                    const Dims &shape) const;
  /// The biases of the input's product, and of the state's.
  std::pair<Expr, Expr> getBiases(int64_t direction) const;
  ActivationFunction getActivation(int64_t direction, size_t index) const {
    return activations[direction * activations.size() / directions + index];
  }
  /// The same after "clip", as gates have it.
  ActivationFunction getGateActivation(int64_t direction, size_t index) const;
  /// Columns of [batch, gates * units].
  Expr getGates(Expr all, int64_t first, int64_t count = 1) const {
    return all.slice(1, units * first, units * count);
  }

  /// Runs each direction's cell, and yields the node's results.
  mlir::LogicalResult
  run(size_t stateCount,
      llvm::function_ref<Cell(int64_t direction)> makeCell) const;

  Node &node;
  int64_t gates;
  Dim units, features;

private:
  RecurrentLayer(Node &node, int64_t gates, Dim units, Dim features)
      : node(node), gates(gates), units(units), features(features) {}

  /// Gives the last state, and then the outputs: [steps, batch, units].
  mlir::FailureOr<Values> walk(const Cell &cell, Values state,
                               bool isReversed) const;
  Iteration step(GraphBuilder &b, const Cell &cell, mlir::Value projected,
                 Dim time, mlir::ValueRange state) const;
  Values getInitialState(size_t count, int64_t direction) const;

  /// [steps * batch, features], and optional [batch, 1].
  mlir::Value rows, lengths;
  Dim steps, batch;
  int64_t directions = 1;
  bool startsReversed = false, isBatchFirst = false;
  llvm::SmallVector<ActivationFunction> activations;
};

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_OPS_UTILS_RECURRENTLAYER_H
