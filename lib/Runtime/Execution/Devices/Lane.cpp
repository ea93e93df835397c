#include "Lane.h"

namespace nn::runtime {

Lane::Lane(const DeviceCompilation &compilation, uint32_t device,
           Tensors &tensors, CpuRunner &cpu, Report &report,
           const LaneTerms &terms)
    : runner(compilation, device, tensors), checker(compilation, tensors, cpu),
      compilation(compilation), device(device), tensors(tensors), cpu(cpu),
      report(report), terms(terms) {}

void Lane::beginRun() {
  if (!std::exchange(hasBegunRun, true))
    runner.beginRun(terms.burst.empty() ? nullptr : &terms.burst[device],
                    terms.run.deadline,
                    terms.mayWait || compilation.device(device).isRequired);
}

void Lane::endRun() {
  abandon();
  if (std::exchange(hasBegunRun, false))
    runner.endRun();
}

void Lane::abandon() {
  if (std::exchange(isInFlight, false))
    worker.await();
}

nn_status Lane::start(uint32_t index, nn_fault fault, bool overlaps) {
  step = index;
  NN_TRY(runner.checkReady(step));
  AdaptiveTimeout *adaptive = findAdaptiveTimeout();
  check = {};
  NN_TRY(checker.begin(step, runner,
                       adaptive && !adaptive->covers(tensors.bytesOfStep(step)),
                       check));
  report.checkTime += check.cpuTime;
  call = {};
  call.fault = fault;
  call.limit.deadline = findDeadline();
  call.isTimed = terms.run.isTimed;
  isInFlight = true;
  if (overlaps)
    worker.post([](void *self) { static_cast<Lane *>(self)->launch(); }, this);
  else
    launch();
  return NN_OK;
}

void Lane::launch() {
  startTime = now();
  status = guarded([&] {
    AdaptiveTimeout *adaptive = findAdaptiveTimeout();
    return adaptive ? launchWithAdaptiveTimeout(*adaptive)
                    : runner.run(step, call, check.downloads);
  });
  endTime = now();
  // Each thread has an error text of its own.
  if (status != NN_OK)
    std::snprintf(error, sizeof error, "%s", nn_last_error());
}

nn_status Lane::finish() {
  abandon();
  if (status != NN_OK)
    return fail(status, "%s", error);
  if (terms.run.isTimed) {
    report.timing.device_ns += endTime - startTime;
    report.timing.driver_ns += call.driverNanoseconds;
  }
  cpu.profiler.addStep(step - tensors.plan->first_step,
                       compilation.model().devices[device].name, startTime,
                       endTime);
  int64_t checkStart = check.cpuTime ? now() : 0;
  if (nn_status failure = checker.finish(step, runner, check)) {
    runner.forgetOutputs(step);
    return failure;
  }
  report.checkTime += checkStart ? now() - checkStart : 0;
  report.setRoute(step, call.transport, check.hasMatched);
  return NN_OK;
}

AdaptiveTimeout *Lane::findAdaptiveTimeout() const {
  return runner.isIsolated() && !compilation.settings().stepTimeout
             ? &compilation.record(step).adaptive
             : nullptr;
}

nn_status Lane::launchWithAdaptiveTimeout(AdaptiveTimeout &adaptive) {
  AdaptiveTimeout::Run run{.bytes = tensors.bytesOfStep(step),
                           .isFirstInSession = !runner.hasRunInSession(step),
                           .mayFallBack = mayFallBack(),
                           .cpuTime = check.cpuTime,
                           .cpuThreads = compilation.threads().count};
  call.limit.budget = adaptive.budgetFor(run);
  nn_status outcome = runner.run(step, call, check.downloads);
  if (outcome == NN_OK)
    adaptive.recordSuccess(run, call.limit.budget, now() - startTime);
  else if (outcome == NN_DEADLINE_MISSED)
    adaptive.recordMiss();
  return outcome;
}

int64_t Lane::findDeadline() const {
  int64_t own = deadlineAfter(compilation.settings().stepTimeout.value_or(0));
  return std::min(own, mayFallBack() ? halfwayTo(terms.run.deadline)
                                     : terms.run.deadline);
}

} // namespace nn::runtime
