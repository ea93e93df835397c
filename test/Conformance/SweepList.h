// What nn-driver-cases tells nn-check-driver.

#ifndef NN_TEST_CONFORMANCE_SWEEPLIST_H
#define NN_TEST_CONFORMANCE_SWEEPLIST_H

#include <cstdint>
#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

namespace nn::conformance {

/// The file in the cases' folder that holds a list of `Sweep`.
inline constexpr const char *kSweepListFile = "sweeps";
inline constexpr size_t kRunsOfACase = 4;

struct CaseInput {
  /// Of its elements as they are stored.
  double low = 0, high = 0;
  /// For each run.
  std::vector<std::vector<int64_t>> shapes;
};

/// A model of one op.
struct Case {
  std::string file, description;
  std::vector<CaseInput> inputs;
};

/// The cases of one op on one device.
struct Sweep {
  std::string device, op;
  std::string whyEmpty;
  std::vector<Case> cases;
};

/// Writes `item` to an ostream, or reads it from an istream.
template <typename Stream, typename Item>
void transfer(Stream &stream, Item &item) {
  constexpr bool writes = std::is_base_of_v<std::ostream, Stream>;
  auto each = [&](auto &...parts) { (transfer(stream, parts), ...); };
  if constexpr (std::is_same_v<Item, Sweep>) {
    each(item.device, item.op, item.whyEmpty, item.cases);
  } else if constexpr (std::is_same_v<Item, Case>) {
    each(item.file, item.description, item.inputs);
  } else if constexpr (std::is_same_v<Item, CaseInput>) {
    each(item.low, item.high, item.shapes);
  } else if constexpr (std::is_same_v<Item, std::string>) {
    if constexpr (writes)
      stream << std::quoted(item) << '\n';
    else
      stream >> std::quoted(item);
  } else if constexpr (std::is_arithmetic_v<Item>) {
    if constexpr (writes)
      stream << item << ' ';
    else
      stream >> item;
  } else {
    size_t count = item.size();
    each(count);
    item.resize(count);
    for (auto &element : item)
      each(element);
  }
}

} // namespace nn::conformance

#endif // NN_TEST_CONFORMANCE_SWEEPLIST_H
