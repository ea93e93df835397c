#include "Api.h"

#include "nn/Runtime/Platform/Process.h"

#include <array>
#include <atomic>
#include <charconv>
#include <cstdio>

namespace nn::nnapi {

void log(const char *subject, const char *text) {
  std::fprintf(stderr, "libneuralnetworks: %s: %s\n", subject, text);
}

ResultCode reportException(const char *function) {
  try {
    throw;
  } catch (const Error &error) {
    log(function, error.what());
    return error.code;
  } catch (const std::bad_alloc &) {
    log(function, "out of memory");
    return ANEURALNETWORKS_OUT_OF_MEMORY;
  } catch (const std::exception &other) {
    log(function, other.what());
    return ANEURALNETWORKS_OP_FAILED;
  }
}

static ResultCode toResultCode(nn_status status) {
  switch (status) {
  case NN_OUT_OF_MEMORY:
    return ANEURALNETWORKS_OUT_OF_MEMORY;
  case NN_DEVICE_UNAVAILABLE:
    return ANEURALNETWORKS_UNAVAILABLE_DEVICE;
  case NN_DEVICE_LOST:
    return ANEURALNETWORKS_DEAD_OBJECT;
  case NN_DEADLINE_MISSED:
    return ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT;
  default:
    return ANEURALNETWORKS_OP_FAILED;
  }
}

void check(nn_status status) {
  if (status != NN_OK)
    fail(toResultCode(status), nn_last_error());
}

uint64_t Deadline::getNanosecondsLeft() const {
  if (time == runtime::never)
    return 0;
  int64_t left = time - runtime::now();
  if (left <= 0)
    miss();
  return left;
}

void Deadline::miss() {
  fail(ANEURALNETWORKS_MISSED_DEADLINE_PERSISTENT, "the deadline has passed");
}

static std::array<std::atomic<uint64_t>, NN_NNAPI_OPERATIONS + 1> counters;

void count(nn_nnapi_counter counter, uint64_t amount) {
  counters[counter] += amount;
}

std::string getSetting(const char *name) {
  const char *value = runtime::getTrustedEnvironment(name);
  return value ? value : "";
}

uint32_t parseCount(const char *subject, const std::string &text) {
  uint32_t number = 0;
  const char *end = text.data() + text.size();
  auto [rest, error] = std::from_chars(text.data(), end, number);
  if (text.empty() || (error == std::errc() && rest == end))
    return number;
  log(subject, ("'" + text + "' is not a count, so it is ignored").c_str());
  return 0;
}

} // namespace nn::nnapi

uint64_t nn_nnapi_count(nn_nnapi_counter counter) {
  using nn::nnapi::counters;
  return size_t(counter) < counters.size() ? counters[counter].load() : 0;
}
