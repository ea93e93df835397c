#include "Model.h"

#include "Device.h"
#include "Memory.h"

#include <algorithm>
#include <set>

using namespace nn::nnapi;
using Model = ANeuralNetworksModel;

std::shared_ptr<const Graph> Model::getFinished() const {
  requireState(state == State::Valid,
               "the model is not finished, or is not valid");
  return graph;
}

/// Calls `body` with the graph. `hasArguments` is false if one of them is null.
template <typename Body>
static int edit(const char *function, Model *model, bool hasArguments,
                Body body) {
  return enter(function, [&] {
    requireGiven(model, hasArguments);
    requireState(model->state == Model::State::Open, "the model is finished");
    body(*model->graph);
  });
}

/// A failure leaves the operand as it was.
template <typename Body>
static int editOperand(const char *function, Model *model, int32_t index,
                       bool hasArguments, Body body) {
  return edit(function, model, hasArguments, [&](Graph &graph) {
    checkIndices(graph, {uint32_t(index)});
    Operand operand = graph.operands[index];
    body(operand);
    graph.operands[index] = std::move(operand);
  });
}

static void ownData(Operand &operand) {
  auto copy = std::make_shared<std::vector<std::byte>>(operand.data.begin(),
                                                       operand.data.end());
  operand.data = *copy;
  operand.dataOwner = std::move(copy);
}

int ANeuralNetworksModel_create(Model **model) {
  return create(__func__, model, [] { return new Model; });
}

void ANeuralNetworksModel_free(Model *model) { delete model; }

int ANeuralNetworksModel_addOperand(Model *model,
                                    const ANeuralNetworksOperandType *type) {
  return edit(__func__, model, type, [&](Graph &graph) {
    requireData(type->dimensions || type->dimensionCount == 0,
                "the dimensions are null, but their count is not 0");
    Operand operand{.type = type->type,
                    .sizes = copyList(type->dimensions, type->dimensionCount),
                    .scale = type->scale,
                    .zeroPoint = type->zeroPoint,
                    .extensionElementBytes =
                        getExtensionElementBytes(type->type)};
    checkType(operand);
    graph.operands.push_back(std::move(operand));
  });
}

int ANeuralNetworksModel_setOperandValue(Model *model, int32_t index,
                                         const void *buffer, size_t length) {
  return editOperand(
      __func__, model, index, buffer || length == 0, [&](Operand &operand) {
        if (buffer)
          checkValue(operand, length);
        operand.lifetime = buffer ? Lifetime::Constant : Lifetime::Omitted;
        operand.data = {static_cast<const std::byte *>(buffer), length};
        operand.dataOwner = nullptr;
        operand.subgraph = nullptr;
        if (length <= ANEURALNETWORKS_MAX_SIZE_OF_IMMEDIATELY_COPIED_VALUES)
          ownData(operand);
      });
}

int ANeuralNetworksModel_setOperandValueFromMemory(
    Model *model, int32_t index, const ANeuralNetworksMemory *memory,
    size_t offset, size_t length) {
  return editOperand(__func__, model, index, memory, [&](Operand &operand) {
    checkValue(operand, length);
    operand.lifetime = Lifetime::Constant;
    operand.data = memory->shared->getRange(offset, length);
    operand.dataOwner = memory->shared;
  });
}

int ANeuralNetworksModel_setOperandValueFromModel(Model *model, int32_t index,
                                                  const Model *value) {
  return editOperand(__func__, model, index, value, [&](Operand &operand) {
    operand.subgraph = value->getFinished();
    requireData(operand.type == ANEURALNETWORKS_MODEL, "operand ", index,
                " is ", getTypeName(operand.type), ", not MODEL");
    operand.lifetime = Lifetime::Constant;
  });
}

int ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(
    Model *model, int32_t index,
    const ANeuralNetworksSymmPerChannelQuantParams *quantization) {
  return editOperand(
      __func__, model, index, quantization, [&](Operand &operand) {
        requireData(quantization->scales, "the scales are null");
        operand.channelAxis = quantization->channelDim;
        operand.channelScales =
            copyList(quantization->scales, quantization->scaleCount);
        checkChannelScales(operand);
      });
}

int ANeuralNetworksModel_setOperandExtensionData(Model *model, int32_t index,
                                                 const void *data,
                                                 size_t length) {
  return editOperand(
      __func__, model, index, data || length == 0, [&](Operand &operand) {
        requireData(isExtension(operand.type), getTypeName(operand.type),
                    " is not an extension's type");
        operand.extensionData =
            copyList(static_cast<const uint8_t *>(data), length);
      });
}

int ANeuralNetworksModel_getExtensionOperandType(Model *model,
                                                 const char *extension,
                                                 uint16_t code, int32_t *type) {
  return enter(__func__, [&] {
    requireGiven(model, extension, type);
    *type = getExtensionCode(extension, code);
  });
}

int ANeuralNetworksModel_getExtensionOperationType(Model *model,
                                                   const char *extension,
                                                   uint16_t code,
                                                   int32_t *type) {
  return ANeuralNetworksModel_getExtensionOperandType(model, extension, code,
                                                      type);
}

int ANeuralNetworksModel_addOperation(Model *model, int32_t type,
                                      uint32_t inputCount,
                                      const uint32_t *inputs,
                                      uint32_t outputCount,
                                      const uint32_t *outputs) {
  return edit(__func__, model, inputs && outputs, [&](Graph &graph) {
    Operation operation{.type = type,
                        .inputs = copyList(inputs, inputCount),
                        .outputs = copyList(outputs, outputCount),
                        .customName = getCustomName(type)};
    checkOperation(graph, operation);
    graph.operations.push_back(std::move(operation));
  });
}

int ANeuralNetworksModel_identifyInputsAndOutputs(Model *model,
                                                  uint32_t inputCount,
                                                  const uint32_t *inputs,
                                                  uint32_t outputCount,
                                                  const uint32_t *outputs) {
  bool hasLists = (inputs || inputCount == 0) && outputs;
  return edit(__func__, model, hasLists, [&](Graph &graph) {
    Indices ports = copyList(inputs, inputCount);
    ports.insert(ports.end(), outputs, outputs + outputCount);
    checkIndices(graph, ports);
    requireData(graph.inputs.empty() && graph.outputs.empty(),
                "the model has its inputs and outputs already");
    std::set<uint32_t> seen;
    for (uint32_t index : ports)
      requireData(graph.operands[index].lifetime == Lifetime::Temporary &&
                      seen.insert(index).second,
                  "operand ", index, " has a value, or is listed twice");
    graph.inputs.assign(ports.begin(), ports.begin() + inputCount);
    graph.outputs.assign(ports.begin() + inputCount, ports.end());
    for (size_t i = 0; i < ports.size(); ++i)
      graph.operands[ports[i]].lifetime =
          i < inputCount ? Lifetime::Input : Lifetime::Output;
  });
}

int ANeuralNetworksModel_relaxComputationFloat32toFloat16(Model *model,
                                                          bool allow) {
  return edit(__func__, model, true,
              [&](Graph &graph) { graph.isRelaxed = allow; });
}

int ANeuralNetworksModel_finish(Model *model) {
  return edit(__func__, model, true, [&](Graph &graph) {
    model->state = Model::State::Invalid;
    finishGraph(graph);
    for (Operand &operand : graph.operands)
      if (!operand.data.empty() && !operand.dataOwner)
        ownData(operand);
    model->state = Model::State::Valid;
  });
}

int ANeuralNetworksModel_getSupportedOperationsForDevices(
    const Model *model, const Device *const *devices, uint32_t deviceCount,
    bool *isSupported) {
  return enter(__func__, [&] {
    requireGiven(model, devices, isSupported);
    std::shared_ptr<const Graph> graph = model->getFinished();
    Devices chosen = readDevices(devices, deviceCount);
    // Devices that cannot answer support nothing.
    std::fill_n(isSupported, graph->operations.size(), false);
    enter("asking the devices", [&] {
      std::ranges::copy(findSupported(*graph, chosen), isSupported);
    });
  });
}
