#include "DeviceHandles.h"

using namespace nn::runtime;

struct nn_burst {
  Shared<Compilation> compilation;
  std::vector<Endpoint>
      endpoints; ///< By device. Each connects when a step first needs it.
  std::atomic<bool> isInUse = false;
};

nn_status nn_burst_create(const nn_compilation *compilation, uint64_t poll_ns,
                          nn_burst **burst) {
  NN_REQUIRE(burst);
  *burst = nullptr;
  NN_REQUIRE(compilation);
  NN_TRY(compilation->shared->checkFinished());
  if (poll_ns > NN_MAX_BURST_POLL_NS)
    return fail(NN_INVALID_ARGUMENT,
                "a burst polls for at most %" PRIu64 " ns, not %" PRIu64,
                NN_MAX_BURST_POLL_NS, poll_ns);
  return guarded([&] {
    std::vector<Endpoint> endpoints(
        compilation->shared->model().devices.size());
    for (Endpoint &endpoint : endpoints)
      endpoint.pollNanoseconds = poll_ns;
    *burst = new nn_burst{compilation->shared, std::move(endpoints)};
    return NN_OK;
  });
}

nn_status nn_burst_run(nn_burst *burst, nn_execution *execution) {
  NN_REQUIRE(burst);
  NN_REQUIRE(execution);
  if (burst->compilation.get() != execution->compilation.get())
    return fail(NN_INVALID_ARGUMENT,
                "the burst and the execution are of different compilations");
  if (burst->isInUse.exchange(true, std::memory_order_acquire))
    return fail(NN_INVALID_STATE,
                "the burst is in use: give each thread a burst of its own");
  nn_status status = exclusively(execution, [&] {
    lanesOf(execution).setBurst(burst->endpoints);
    nn_status outcome = execution->run();
    lanesOf(execution).setBurst({});
    return outcome;
  });
  burst->isInUse.store(false, std::memory_order_release);
  return status;
}

void nn_burst_free(nn_burst *burst) { delete burst; }
