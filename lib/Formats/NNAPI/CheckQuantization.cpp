// What operations ask of their operands' scales and zero points.

#include "nn/Formats/NNAPI/Checks.h"

#include <cmath>

namespace nn::nnapi {

/// Converters round a bias's scale in their own ways.
constexpr double kScaleTolerance = 1e-4;
constexpr double kBoxScale = 0.125;

static void expect(const Operand &operand, double scale, int32_t zeroPoint,
                   const std::string &subject) {
  requireData(std::abs(operand.scale - scale) <= kScaleTolerance * scale &&
                  operand.zeroPoint == zeroPoint,
              subject, " must have scale ", scale, " and zero point ",
              zeroPoint, ", not ", operand.scale, " and ", operand.zeroPoint);
}

static void checkRole(const Graph &graph, const Operation &operation,
                      const Operand &main, const Operand &operand, char kind,
                      const std::string &subject) {
  int32_t least =
      main.type == ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED ? INT8_MIN : 0;
  uint32_t channelAxis =
      operation.type == ANEURALNETWORKS_DEPTHWISE_CONV_2D ? 3 : 0;
  switch (kind) {
  case 'S':
    return expect(operand, main.scale, main.zeroPoint, subject);
  case 'P':
    return expect(operand, 1.0 / 256, least, subject);
  case 'D':
    return expect(operand, 1.0 / 128, least + 128, subject);
  case 'X':
  case 'Y':
    return expect(operand, kBoxScale, 0, subject);
  case 'C':
    // It is 0 for a filter with a scale for each channel, as that one's is.
    return expect(
        operand, double{main.scale} * graph.operands[operation.inputs[1]].scale,
        0, subject);
  case 'W':
    return requireData(
        operand.channelScales.empty() || operand.channelAxis == channelAxis,
        subject, " must have its scales along axis ", channelAxis);
  default:
    return;
  }
}

static void checkQuantized16BitLstm(const Graph &graph,
                                    const Operation &operation) {
  auto input = [&](size_t index) -> const Operand & {
    return graph.operands[operation.inputs[index]];
  };
  expect(input(0), 1.0 / 128, 128, "the input");
  for (size_t index = 2; index <= 8; ++index)
    expect(input(index), input(1).scale, input(1).zeroPoint, "all weights");
  for (size_t index = 9; index <= 12; ++index)
    expect(input(index), input(1).scale / 128, 0, "a bias");
  for (uint32_t cell : {operation.inputs[13], operation.outputs[0]})
    expect(graph.operands[cell], 0x1p-11, 0, "the cell state");
}

void checkQuantization(const Graph &graph, const Operation &operation) {
  const Operand *main = findMainOperand(graph, operation);
  if (operation.type == ANEURALNETWORKS_HASHTABLE_LOOKUP)
    expect(graph.operands[operation.outputs[1]], 1, 0, "the hits");
  if (!main || !main->isQuantized())
    return;
  auto check = [&](const Indices &indices, const std::vector<Role> &roles,
                   const char *side) {
    for (size_t i = 0; i < indices.size(); ++i)
      checkRole(graph, operation, *main, graph.operands[indices[i]],
                roles[i].kind, side + toText(i));
  };
  check(operation.inputs, operation.inputRoles, "input ");
  check(operation.outputs, operation.outputRoles, "output ");

  if (operation.type == ANEURALNETWORKS_MUL) {
    double product =
        double{main->scale} * graph.operands[operation.inputs[1]].scale;
    requireData(graph.operands[operation.outputs[0]].scale > product,
                "the output's scale must exceed the product of the inputs', ",
                product);
  } else if (operation.type == ANEURALNETWORKS_QUANTIZED_16BIT_LSTM) {
    checkQuantized16BitLstm(graph, operation);
  }
}

} // namespace nn::nnapi
