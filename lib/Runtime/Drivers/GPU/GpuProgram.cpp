#include "GpuProgram.h"

#include "Runtime/Support/Error.h"

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace nn::runtime {

/// Takes a record off the front of `rest`, unless it is cut short. One from an
/// earlier release may have only `least` bytes.
template <typename Record>
static bool takeRecord(std::string_view &rest, Record &record,
                       size_t least = sizeof(Record)) {
  record = {};
  rest.copy(reinterpret_cast<char *>(&record), sizeof record.struct_size);
  size_t bytes = record.struct_size;
  if (bytes < least || bytes > rest.size())
    return false;
  rest.copy(reinterpret_cast<char *>(&record), std::min(bytes, sizeof record));
  rest.remove_prefix(bytes);
  return true;
}

template <typename Record>
static bool takeRecords(std::string_view &rest, uint32_t count,
                        std::vector<Record> &records,
                        size_t least = sizeof(Record)) {
  for (; count > 0; --count)
    if (!takeRecord(rest, records.emplace_back(), least))
      return false;
  return true;
}

static bool takeHeader(const nn_driver_payload &payload, nn_gpu_program &header,
                       std::string_view &rest) {
  rest = {static_cast<const char *>(payload.data), size_t(payload.bytes)};
  return takeRecord(rest, header, offsetof(nn_gpu_program, size_count));
}

bool GpuProgram::isIn(const nn_driver_payload &payload,
                      nn_gpu_language language) {
  std::string_view rest;
  nn_gpu_program header;
  return takeHeader(payload, header, rest) && header.magic == NN_GPU_MAGIC &&
         header.version <= NN_GPU_VERSION && header.language == language;
}

bool GpuProgram::isConsistent(const nn_driver_payload &payload) const {
  bool isRight = header.kernel_count <= launches.size() &&
                 header.most_elements < sizes.size();
  uint64_t taken = 0;
  for (const nn_gpu_launch &launch : launches) {
    isRight &= launch.kernel < header.kernel_count &&
               launch.more_groups < sizes.size();
    taken += launch.argument_count;
  }
  // By nn_gpu_space.
  const uint64_t counts[] = {payload.input_count,    payload.output_count,
                             payload.constant_count, 1,
                             arguments.size(),       1};
  for (const nn_gpu_argument &argument : arguments)
    isRight &= argument.space < std::size(counts) &&
               argument.index < counts[argument.space] &&
               std::max(argument.more_offset, argument.bytes) < sizes.size();
  for (size_t i = 0; i < sizes.size(); ++i) {
    auto a = uint64_t(sizes[i].a), b = uint64_t(sizes[i].b);
    if (sizes[i].kind >= NN_GPU_ADD)
      isRight &= sizes[i].kind <= NN_GPU_BROADCAST && std::max(a, b) < i;
    else if (sizes[i].kind != NN_GPU_NUMBER)
      isRight &= a < payload.input_count && sizes[i].b >= 0;
  }
  for (const nn_gpu_table_entry &entry : table)
    isRight &= entry.size < sizes.size();
  for (const nn_gpu_shader &shader : shaders)
    isRight &= shader.kernel < header.kernel_count &&
               shader.offset + 4 * uint64_t(shader.words) <= source.size();
  return isRight && taken == arguments.size();
}

nn_status GpuProgram::read(const nn_driver_payload &payload) {
  std::string_view rest;
  sizes.emplace_back();
  bool isWhole = takeHeader(payload, header, rest) &&
                 takeRecords(rest, header.launch_count, launches,
                             offsetof(nn_gpu_launch, more_groups)) &&
                 takeRecords(rest, header.argument_count, arguments,
                             offsetof(nn_gpu_argument, more_offset)) &&
                 takeRecords(rest, header.size_count, sizes) &&
                 takeRecords(rest, header.table_count, table) &&
                 takeRecords(rest, header.shader_count, shaders) &&
                 rest.size() == header.source_bytes && rest.ends_with('\0');
  if (isWhole)
    source = rest.substr(0, rest.size() - 1);
  return isWhole && isConsistent(payload)
             ? NN_OK
             : fail(NN_DEVICE_FAILED, "the payload is damaged");
}

} // namespace nn::runtime
