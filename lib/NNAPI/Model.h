#ifndef NN_LIB_NNAPI_MODEL_H
#define NN_LIB_NNAPI_MODEL_H

#include "Api.h"

struct ANeuralNetworksModel {
  /// The graph, which must be finished and valid.
  std::shared_ptr<const nn::nnapi::Graph> getFinished() const;

  enum class State { Open, Valid, Invalid } state = State::Open;
  std::shared_ptr<nn::nnapi::Graph> graph =
      std::make_shared<nn::nnapi::Graph>();
};

#endif // NN_LIB_NNAPI_MODEL_H
