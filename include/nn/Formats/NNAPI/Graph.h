// An NNAPI model as plain data: what the library and the importer share.
#ifndef NN_FORMATS_NNAPI_GRAPH_H
#define NN_FORMATS_NNAPI_GRAPH_H

#include "nn/NNAPI/NeuralNetworks.h"

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace nn::nnapi {

using Bytes = std::span<const std::byte>;
using Sizes = std::vector<uint32_t>;
using Indices = std::vector<uint32_t>;
struct Graph;

enum class Lifetime : uint8_t { Temporary, Input, Output, Constant, Omitted };

struct Operand {
  bool isTensor() const;
  /// Whether its type has one scale and zero point.
  bool isQuantized() const;
  /// Whether its rank and all of its sizes are known.
  bool isSpecified() const;
  uint32_t getElementBytes() const;
  /// Zero unless it is specified. It saturates.
  uint64_t getBytes() const;

  /// An OperandCode, or an extension's code.
  int32_t type = 0;
  /// 0 where unknown. Empty for a scalar, and for a tensor of unknown rank.
  Sizes sizes;
  float scale = 0;
  int32_t zeroPoint = 0;
  std::vector<float> channelScales;
  uint32_t channelAxis = 0;

  Lifetime lifetime = Lifetime::Temporary;
  Bytes data;
  std::shared_ptr<const void> dataOwner;
  /// The value of an operand of type MODEL.
  std::shared_ptr<const Graph> subgraph;

  // Only for an extension's type.
  uint32_t extensionElementBytes = 0;
  std::vector<uint8_t> extensionData;
};

/// What compiling has to know of an input, beyond its shape. Ascending.
enum class Need : uint8_t {
  Nothing,
  /// Its value decides shapes, which are best static.
  ValueIfBound,
  /// Such as an axis or a stride.
  Value
};

/// What an operation asks of the operand in one position.
struct Role {
  /// The types that it may have. Signatures.cpp has the letters.
  char kind = '*';
  /// 0 for any.
  uint32_t rank = 0;
  bool isOptional = false;
  Need need = Need::Nothing;
};

struct Operation {
  /// An OperationCode, or an extension's code.
  int32_t type = 0;
  Indices inputs, outputs;
  /// Empty unless only a driver knows it. It is then the `nn.custom`'s name.
  std::string customName;

  // Checking fills these in.
  std::vector<Role> inputRoles, outputRoles;
  /// Of the operands whose rank their role leaves open. 0 for any.
  uint32_t maxRank = 0;
};

/// How a graph depends on one of its inputs.
struct InputUse {
  Need need = Need::Nothing;
  /// An operation can do without it.
  bool isOptional = false;
};

struct Graph {
  std::vector<Operand> operands;
  /// In the order in which they were added.
  std::vector<Operation> operations;
  Indices inputs, outputs;
  /// It may be computed in float16. A file does not say so.
  bool isRelaxed = false;

  // Finishing fills these in.
  /// The operations in Android's order of execution.
  Indices order;
  std::vector<InputUse> inputUses;
  /// Of nested subgraphs.
  uint32_t depth = 0;
};

/// The name without ANEURALNETWORKS_, or the custom name.
std::string getName(const Operation &operation);

/// Reads, checks and finishes a graph, whose constants stay in `file`. Gives
/// null, and sets `error`, if it is not valid.
std::shared_ptr<const Graph> readGraph(Bytes file, std::string &error);

} // namespace nn::nnapi

#endif // NN_FORMATS_NNAPI_GRAPH_H
