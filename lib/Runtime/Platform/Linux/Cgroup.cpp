#include "Cgroup.h"

#include "nn/Runtime/Platform/FileDescriptor.h"

#include <algorithm>
#include <cstdlib>
#include <unistd.h>

namespace nn::runtime {

/// Empty if there is no such file.
static std::string readSmallFile(const std::string &path) {
  auto file = FileDescriptor::openToRead(path.c_str());
  char text[4096];
  ssize_t length = file ? read(file.get(), text, sizeof text) : 0;
  return {text, size_t(std::max<ssize_t>(length, 0))};
}

/// `text` is a quota and a period. No limit is written as "max" or -1.
static uint32_t parseQuota(const std::string &text) {
  char *rest = nullptr;
  long long quota = std::strtoll(text.c_str(), &rest, 10);
  long long period = std::strtoll(rest, nullptr, 10);
  if (quota <= 0 || period <= 0)
    return UINT32_MAX;
  return std::min<long long>((quota - 1) / period + 1, UINT32_MAX);
}

static uint32_t hierarchyLimit(const std::string &mount, std::string group) {
  uint32_t limit = UINT32_MAX;
  while (true) {
    std::string folder = mount + group;
    std::string version2 = readSmallFile(folder + "/cpu.max");
    std::string version1 = readSmallFile(folder + "/cpu.cfs_quota_us") +
                           readSmallFile(folder + "/cpu.cfs_period_us");
    limit = std::min({limit, parseQuota(version2), parseQuota(version1)});
    size_t slash = group.rfind('/');
    if (slash == std::string::npos)
      return limit;
    group.resize(slash);
  }
}

uint32_t cgroupCpuLimit(const std::string &root) {
  // Each line is "id:controllers:group". Version 2 lists no controllers.
  std::string lines = readSmallFile(root + "/proc/self/cgroup");
  auto groupOf = [&](const char *controllers) {
    size_t start = lines.find(controllers);
    if (start == std::string::npos)
      return std::string();
    start = lines.find(':', start + 1) + 1;
    return lines.substr(start, lines.find('\n', start) - start);
  };
  std::string mount = root + "/sys/fs/cgroup";
  return std::min({hierarchyLimit(mount, groupOf("::")),
                   hierarchyLimit(mount + "/cpu", groupOf(":cpu:")),
                   hierarchyLimit(mount + "/cpu", groupOf(":cpu,cpuacct:"))});
}

} // namespace nn::runtime
