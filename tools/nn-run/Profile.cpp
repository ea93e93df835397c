#include "Profile.h"

#include "Failure.h"
#include "Summary.h"
#include "nn/Runtime/Platform/Clock.h"

#include <algorithm>
#include <iomanip>
#include <map>
#include <sstream>
#include <utility>

namespace nn::run {

void Profile::attach(nn_execution *execution) {
  auto keep = [](void *self, const nn_profile_event *event) {
    static_cast<Profile *>(self)->runs.back().push_back(
        {event->step, event->kernel, event->node, event->operations,
         event->begin_ns,
         std::max<int64_t>(event->end_ns - event->begin_ns, 1)});
  };
  check(nn_execution_set_profiler(execution, keep, this));
  isAttached = true;
}

void Profile::beginRun() {
  if (!isAttached)
    return;
  runs.emplace_back();
  lastStart = runtime::now();
}

Profile::Rows Profile::sortRows() const {
  std::map<Rows::value_type::first_type, Row> best;
  for (const std::vector<Event> &run : runs) {
    decltype(best) rows;
    for (const Event &event : run) {
      Row &row = rows[{event.kernel, event.node}];
      row = {row.nanoseconds + event.nanoseconds,
             row.operations + event.operations, row.calls + 1};
    }
    for (const auto &[name, row] : rows)
      if (!best.contains(name) || row.nanoseconds < best[name].nanoseconds)
        best[name] = row;
  }
  Rows sorted(best.begin(), best.end());
  std::ranges::sort(sorted, std::greater(),
                    [](const auto &entry) { return entry.second.nanoseconds; });
  return sorted;
}

std::string Profile::jsonTable() const {
  std::ostringstream out;
  const char *separator = "";
  for (const auto &[name, row] : sortRows())
    out << std::exchange(separator, ",\n") << R"({"kernel": )"
        << jsonString(name.first) << R"(, "node": )" << jsonString(name.second)
        << R"(, "us": )" << row.nanoseconds / 1e3 << R"(, "calls": )"
        << row.calls << R"(, "gops": )"
        << static_cast<double>(row.operations) / row.nanoseconds << '}';
  return '[' + out.str() + ']';
}

std::string Profile::table(double peak) const {
  Rows sorted = sortRows();
  double total = 0;
  for (const auto &[name, row] : sorted)
    total += row.nanoseconds;

  std::ostringstream out;
  out << std::fixed << std::setprecision(1) << "peak:     " << peak
      << " GOP/s in float32\n"
      << "        us  % time  calls    GOP/s  % peak  kernel, node\n";
  for (const auto &[name, row] : sorted) {
    double rate = static_cast<double>(row.operations) / row.nanoseconds;
    out << std::setw(10) << row.nanoseconds / 1e3 << std::setw(8)
        << 100 * row.nanoseconds / total << std::setw(7) << row.calls
        << std::setw(9) << rate << std::setw(8) << 100 * rate / peak << "  "
        << name.first << ", " << jsonString(name.second) << '\n';
  }
  return out.str();
}

std::string Profile::trace(double peak) const {
  std::ostringstream out;
  out << std::fixed << std::setprecision(3) << R"({"traceEvents": [)";
  const std::vector<Event> &run = runs.back();
  for (const Event &event : run) {
    double rate = static_cast<double>(event.operations) / event.nanoseconds;
    out << (&event == run.data() ? "\n" : ",\n")
        << R"({"ph": "X", "pid": 0, "tid": 0, "name": )"
        << jsonString(event.kernel) << R"(, "ts": )"
        << (event.begin - lastStart) / 1e3 << R"(, "dur": )"
        << event.nanoseconds / 1e3 << R"(, "args": {"node": )"
        << jsonString(event.node) << R"(, "step": )" << event.step
        << R"(, "gops": )" << rate << R"(, "share_of_peak": )" << rate / peak
        << "}}";
  }
  return out.str() + "\n]}\n";
}

} // namespace nn::run
