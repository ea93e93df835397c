// What passes between nn-ask-driver and those who start it: the compiler and
// libneuralnetworks.so.

#ifndef NN_FORMATS_DRIVER_QUESTION_H
#define NN_FORMATS_DRIVER_QUESTION_H

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nn {

/// It takes the path of a question, and that of the answer to write.
inline constexpr const char *kAskDriverProgram = "nn-ask-driver";

struct DriverQuestion {
  struct Constant {
    uint64_t bytes = 0;
    /// Empty for zeros.
    std::string data;
  };

  std::string write() const;
  static std::optional<DriverQuestion> read(std::string_view file);

  /// After this the program answers in the driver's place, and ends.
  unsigned getSeconds() const { return 10 + nodeCount / 100; }

  std::string driver;
  /// Empty for a built-in driver.
  std::string library;
  /// Keys and values in turn.
  std::vector<std::string> options;
  /// Without nodes, it only asks whether the device is there.
  uint64_t nodeCount = 0;
  std::string graph = {};
  uint64_t inputCount = 0, outputCount = 0;
  std::vector<Constant> constants = {};
};

struct DriverAnswer {
  std::string write() const;
  static std::optional<DriverAnswer> read(std::string_view file);

  /// Why there is no answer, or empty.
  std::string failure = {};
  /// The failure is only that the machine has no such device.
  bool isAbsent = false;
  std::string version = {};
  /// For each node, why the driver refuses it, or nothing. It is empty if the
  /// driver has no `check_ops`.
  std::vector<std::string> reasons = {};
};

} // namespace nn

#endif // NN_FORMATS_DRIVER_QUESTION_H
