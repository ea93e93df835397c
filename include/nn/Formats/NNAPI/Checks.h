// The rules of a valid model. Each function throws an Error if one is broken.
#ifndef NN_FORMATS_NNAPI_CHECKS_H
#define NN_FORMATS_NNAPI_CHECKS_H

#include "nn/Formats/NNAPI/Error.h"
#include "nn/Formats/NNAPI/Graph.h"

#include <optional>

namespace nn::nnapi {

inline bool isExtension(int32_t code) { return uint32_t(code) >> 16 != 0; }
std::string getTypeName(int32_t type);

/// What both say, or nothing if they contradict each other.
std::optional<Sizes> mergeSizes(const Sizes &first, const Sizes &second);
/// Whether they differ at most in their sizes.
bool haveOneType(const Operand &first, const Operand &second);

void checkType(const Operand &operand);
void checkChannelScales(const Operand &operand);
/// Whether the operand can be a constant of this length.
void checkValue(const Operand &operand, size_t length);
void checkIndices(const Graph &graph, const Indices &indices);

/// The operands' count, types and ranks. It also gives them their roles.
void checkOperation(const Graph &graph, Operation &operation);
/// The operand whose type the operation works on, or null if there is none.
const Operand *findMainOperand(const Graph &graph, const Operation &operation);

// These need all of the operands' values and scales, which may be set late.

void checkQuantization(const Graph &graph, const Operation &operation);
void checkSubgraphs(const Graph &graph, const Operation &operation);

/// Checks the whole, and fills in what follows from it.
void finishGraph(Graph &graph);

/// Puts the operation's name before the text of `check`'s error.
template <typename Check>
void blame(const Operation &operation, Check check) {
  try {
    check();
  } catch (const Error &error) {
    fail(error.code, getName(operation), ": ", error.what());
  }
}

} // namespace nn::nnapi

#endif // NN_FORMATS_NNAPI_CHECKS_H
