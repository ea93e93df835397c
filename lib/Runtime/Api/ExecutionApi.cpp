#include "Handles.h"

using namespace nn::runtime;

nn_status nn_execution_create(const nn_compilation *compilation,
                              nn_execution **execution) {
  NN_REQUIRE(execution);
  *execution = nullptr;
  NN_REQUIRE(compilation);
  NN_TRY(compilation->shared->checkFinished());
  std::unique_ptr<nn_execution> created(new nn_execution(*compilation->shared));
  NN_TRY(created ? created->allocate() : NN_OUT_OF_MEMORY);
  *execution = created.release();
  return NN_OK;
}

nn_status nn_execution_for_model(const nn_model *model,
                                 nn_execution **execution) {
  NN_REQUIRE(execution);
  *execution = nullptr;
  NN_REQUIRE(model);
  nn_compilation *compilation = nullptr;
  NN_TRY(nn_compilation_create(model, &compilation));
  nn_status status = nn_compilation_finish(compilation);
  if (status == NN_OK)
    status = nn_execution_create(compilation, execution);
  nn_compilation_free(compilation);
  return status;
}

nn_status nn_execution_set_entry(nn_execution *execution, const char *name) {
  NN_REQUIRE(execution);
  NN_REQUIRE(name);
  return exclusively(execution, [&] { return execution->setEntry(name); });
}

nn_status nn_execution_set_input(nn_execution *execution, uint32_t index,
                                 const void *data, size_t bytes) {
  NN_REQUIRE(execution);
  return exclusively(execution, [&] {
    NN_TRY(execution->bindings.setInput(index, data, bytes));
    execution->lanes->unbind(execution->entry().first_input + index);
    return NN_OK;
  });
}

nn_status nn_execution_set_output(nn_execution *execution, uint32_t index,
                                  void *data, size_t bytes) {
  NN_REQUIRE(execution);
  return exclusively(execution, [&] {
    NN_TRY(execution->bindings.setOutput(index, data, bytes));
    execution->lanes->unbind(execution->entry().first_output + index);
    return NN_OK;
  });
}

nn_status nn_execution_set_input_shape(nn_execution *execution, uint32_t index,
                                       const int64_t *dims, uint32_t rank) {
  NN_REQUIRE(execution);
  if (rank > 0)
    NN_REQUIRE(dims);
  return exclusively(execution, [&] {
    return execution->bindings.setInputShape(index, {dims, rank});
  });
}

nn_status nn_execution_run(nn_execution *execution) {
  NN_REQUIRE(execution);
  return exclusively(execution, [&] { return execution->run(); });
}

void nn_execution_free(nn_execution *execution) { delete execution; }
