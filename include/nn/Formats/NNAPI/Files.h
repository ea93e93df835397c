// The library's side of the files. Graph.h has the compiler's.
#ifndef NN_FORMATS_NNAPI_FILES_H
#define NN_FORMATS_NNAPI_FILES_H

#include "nn/Formats/NNAPI/Graph.h"

namespace nn::nnapi {

/// Bytes, and what keeps them.
struct File {
  Bytes bytes;
  std::shared_ptr<const void> owner;
};

/// Equal graphs give equal bytes.
File writeGraph(const Graph &graph);

} // namespace nn::nnapi

#endif // NN_FORMATS_NNAPI_FILES_H
