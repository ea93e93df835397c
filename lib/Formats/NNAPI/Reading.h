// What the readers of both kinds of file share.

#ifndef NN_FORMATS_NNAPI_READING_H
#define NN_FORMATS_NNAPI_READING_H

#include "nn/Formats/NNAPI/Checks.h"
#include "nn/Formats/NNAPI/Schema_generated.h"

namespace nn::nnapi {

template <typename T>
std::vector<T> toList(const flatbuffers::Vector<T> *stored) {
  return stored ? std::vector<T>(stored->begin(), stored->end())
                : std::vector<T>();
}

template <typename Table>
const Table &verify(Bytes bytes, const char *identifier) {
  const auto *start = reinterpret_cast<const uint8_t *>(bytes.data());
  requireData(bytes.size() < FLATBUFFERS_MAX_BUFFER_SIZE &&
                  flatbuffers::Verifier(start, bytes.size())
                      .VerifyBuffer<Table>(identifier),
              "it is damaged, or is not a file of libneuralnetworks.so");
  return *flatbuffers::GetRoot<Table>(start);
}

} // namespace nn::nnapi

#endif // NN_FORMATS_NNAPI_READING_H
