#ifndef NN_FORMATS_NNAPI_SIGNATURES_H
#define NN_FORMATS_NNAPI_SIGNATURES_H

#include <cstdint>
#include <string_view>

namespace nn::nnapi {

/// Which operands an operation takes. Signatures.cpp explains the notation.
struct Signature {
  std::string_view name, types, inputs, outputs;
  uint32_t maxRank = 0;
};

/// Null unless `type` is one of the 106 operations.
const Signature *findSignature(int32_t type);

/// A bit for each OperandCode that `kind` allows, where T is `mainType`.
uint32_t getAllowedTypes(char kind, int32_t mainType);

} // namespace nn::nnapi

#endif // NN_FORMATS_NNAPI_SIGNATURES_H
