// The library's side of the files. nn/NNAPI/Graph.h has the compiler's.
#ifndef NN_LIB_NNAPI_GRAPH_FILES_H
#define NN_LIB_NNAPI_GRAPH_FILES_H

#include "nn/NNAPI/Graph.h"

namespace nn::nnapi {

/// Bytes, and what keeps them.
struct File {
  Bytes bytes;
  std::shared_ptr<const void> owner;
};

/// Equal graphs give equal bytes.
File writeGraph(const Graph &graph);
std::vector<DeviceFacts> readSurvey(Bytes file);

} // namespace nn::nnapi

#endif // NN_LIB_NNAPI_GRAPH_FILES_H
