#include "Cgroup.h"

#include "nn/Runtime/Platform/FileDescriptor.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

namespace nn::runtime {

/// Empty if there is no such file.
static std::string readSmallFile(const std::string &folder, const char *name) {
  char text[4096];
  std::snprintf(text, sizeof text, "%s/%s", folder.c_str(), name);
  auto file = FileDescriptor::openToRead(text);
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

/// Each of the `lines` is "id:controllers:group". Empty if none has these.
static std::string_view findGroup(std::string_view lines,
                                  const char *controllers) {
  size_t start = lines.find(controllers);
  if (start == std::string::npos)
    return "";
  start = lines.find(':', start + 1) + 1;
  return lines.substr(start, lines.find('\n', start) - start);
}

static uint32_t hierarchyLimit(const std::string &root, const char *mount,
                               std::string_view group) {
  uint32_t limit = UINT32_MAX;
  while (true) {
    std::string folder = root;
    folder.append(mount).append(group);
    std::string version1 = readSmallFile(folder, "cpu.cfs_quota_us");
    version1 += readSmallFile(folder, "cpu.cfs_period_us");
    limit = std::min({limit, parseQuota(readSmallFile(folder, "cpu.max")),
                      parseQuota(version1)});
    size_t slash = group.rfind('/');
    if (slash == std::string::npos)
      return limit;
    group = group.substr(0, slash);
  }
}

uint32_t cgroupCpuLimit(const std::string &root) {
  std::string lines = readSmallFile(root, "proc/self/cgroup");
  // Version 2 lists no controllers.
  uint32_t limit =
      hierarchyLimit(root, "/sys/fs/cgroup", findGroup(lines, "::"));
  for (const char *controllers : {":cpu:", ":cpu,cpuacct:"})
    limit = std::min(limit, hierarchyLimit(root, "/sys/fs/cgroup/cpu",
                                           findGroup(lines, controllers)));
  return limit;
}

} // namespace nn::runtime
