#include "RegionContext.h"

#include "Runtime/Platform/Spin.h"
#include "Runtime/Support/Text.h"
#include "nn/Runtime/Platform/Clock.h"

namespace nn::runtime {

RegionContext::RegionContext() : nn_context{} {
  struct_size = sizeof(nn_context);
  worker_count = 1;
  allocate = allocateMemory;
  parallel_for = [](nn_context *, nn_task task, void *args, int64_t count) {
    if (count > 0)
      task(args, 0, count, 0);
  };
  deadline_passed = [](nn_context *) { return int32_t(0); };
  set_error = keepError;
  reserve = reserveMemory;
  format_error = formatError;
  loop_expired = hasLoopExpired;
}

nn_status RegionContext::call(nn_region_fn function, const nn_tensor *inputs,
                              nn_tensor *outputs, BlockPool &arena) {
  currentArena = &arena;
  error[0] = '\0';
  int32_t code = function(this, inputs, outputs);
  if (code == NN_OK)
    return NN_OK;
  nn_status status = toStatus(code);
  return fail(status, "%s", error[0] ? error : describeStatus(status));
}

void *RegionContext::allocateMemory(nn_context *context, uint64_t bytes) {
  auto &self = *static_cast<RegionContext *>(context);
  SpinGuard lock(self.isLocked);
  return self.currentArena->allocate(bytes);
}

void *RegionContext::reserveMemory(nn_context *context, uint64_t buffer,
                                   uint64_t bytes) {
  auto &self = *static_cast<RegionContext *>(context);
  while (buffer >= self.buffers.size()) [[unlikely]]
    if (self.buffers.append({}) != NN_OK)
      return nullptr;
  return self.buffers[buffer].reserve(bytes);
}

void RegionContext::keepError(nn_context *context, const char *text) {
  auto &self = *static_cast<RegionContext *>(context);
  SpinGuard lock(self.isLocked);
  formatText(self.error, "%s", text ? text : "");
}

void RegionContext::formatError(nn_context *context, const char *format,
                                const int64_t *values) {
  auto &text = static_cast<RegionContext *>(context)->error;
  text[0] = '\0';
  for (; *format; ++format) {
    if (format[0] == '%' && format[1] == 'd')
      appendText(text, "%" PRId64, *values++);
    else
      appendText(text, "%c", *format);
    format += format[0] == '%' && (format[1] == 'd' || format[1] == '%');
  }
}

int32_t RegionContext::hasLoopExpired(nn_context *context, int64_t *clock) {
  auto &self = *static_cast<RegionContext *>(context);
  if (self.loopTimeout == 0)
    return 0;
  int64_t time = now();
  if (*clock == 0)
    *clock = time;
  if (uint64_t(time - *clock) < self.loopTimeout)
    return 0;
  self.loopTimedOut = true;
  return 1;
}

} // namespace nn::runtime
