#include "GpuProgram.h"

#include "Runtime/Support/Error.h"

#include <algorithm>
#include <cstring>
#include <string_view>

namespace nn::runtime {

/// Takes a record off the front of `rest`, unless it is cut short.
template <typename Record>
static bool takeRecord(std::string_view &rest, Record &record) {
  if (rest.size() < sizeof record)
    return false;
  rest.copy(reinterpret_cast<char *>(&record), sizeof record);
  if (record.struct_size < sizeof record || record.struct_size > rest.size())
    return false;
  rest.remove_prefix(record.struct_size);
  return true;
}

static std::string_view getPayloadBytes(const nn_driver_payload &payload) {
  return {static_cast<const char *>(payload.data), payload.bytes};
}

bool GpuProgram::isIn(const nn_driver_payload &payload,
                      nn_gpu_language language) {
  std::string_view rest = getPayloadBytes(payload);
  nn_gpu_program header;
  return takeRecord(rest, header) && header.magic == NN_GPU_MAGIC &&
         header.version <= NN_GPU_VERSION && header.language == language;
}

nn_status GpuProgram::read(const nn_driver_payload &payload) {
  std::string_view rest = getPayloadBytes(payload);
  nn_gpu_program header{};
  bool isWhole = takeRecord(rest, header);
  kernelCount = header.kernel_count;
  uint64_t taken = 0;
  while (isWhole && launches.size() < header.launch_count) {
    nn_gpu_launch &launch = launches.emplace_back();
    isWhole = takeRecord(rest, launch) && launch.kernel < kernelCount;
    taken += launch.argument_count;
  }
  const uint64_t counts[] = {payload.input_count, payload.output_count,
                             payload.constant_count, 1};
  while (isWhole && arguments.size() < header.argument_count) {
    nn_gpu_argument &argument = arguments.emplace_back();
    isWhole = takeRecord(rest, argument) &&
              argument.space < std::size(counts) &&
              argument.index < counts[argument.space];
  }
  if (!isWhole || taken != arguments.size() || kernelCount > launches.size() ||
      rest.size() != header.source_bytes || !rest.ends_with('\0'))
    return fail(NN_DEVICE_FAILED, "the payload is damaged");
  source = rest.substr(0, rest.size() - 1);
  return NN_OK;
}

} // namespace nn::runtime
