#include "Handles.h"

using namespace nn::runtime;

[[gnu::weak]] Compilation *nn::runtime::newCompilation(const nn_model *) {
  return new Compilation;
}

nn_status nn_compilation_create(const nn_model *model,
                                nn_compilation **compilation) {
  NN_REQUIRE(compilation);
  *compilation = nullptr;
  NN_REQUIRE(model);
  Shared<Compilation> shared(newCompilation(model));
  NN_TRY(shared ? shared->load(model) : NN_OUT_OF_MEMORY);
  *compilation = new nn_compilation{{}, shared};
  return *compilation ? NN_OK : NN_OUT_OF_MEMORY;
}

nn_status nn_compilation_finish(nn_compilation *compilation) {
  NN_REQUIRE(compilation);
  return whileOpen(compilation,
                   [](Compilation &open) { return open.finish(); });
}

void nn_compilation_free(nn_compilation *compilation) { delete compilation; }
