// Opens one driver and puts one question to it, so that its crashes and hangs
// reach neither the compiler nor an NNAPI program.

#include "Runtime/Device/LocalDriver.h"
#include "Runtime/Device/Tolerances.h"
#include "Runtime/Drivers/BuiltIn.h"
#include "Runtime/Model/AbiStruct.h"
#include "Runtime/Platform/ResidentLibrary.h"
#include "nn/Formats/Driver/Question.h"

#include <fstream>
#include <mutex>
#include <sstream>
#include <thread>

using namespace nn;
using namespace nn::runtime;

namespace {

struct Refusals : nn_driver_answers {
  explicit Refusals(size_t nodeCount)
      : nn_driver_answers{sizeof(nn_driver_answers), add}, reasons(nodeCount) {}

  static void add(nn_driver_answers *answers, uint32_t node,
                  const char *reason) {
    auto &self = *static_cast<Refusals *>(answers);
    if (node >= self.reasons.size())
      self.hasUnknownNode = true;
    else
      self.reasons[node] = reason && *reason ? reason : "it gives no reason";
  }

  std::vector<std::string> reasons;
  bool hasUnknownNode = false;
};

class Interview {
public:
  explicit Interview(const DriverQuestion &question)
      : question(question),
        deadline(deadlineAfter(question.getSeconds() * second)) {}
  ~Interview() {
    if (device)
      driver.close(device);
  }

  nn_status run(DriverAnswer &answer) {
    NN_TRY(load());
    nn_driver_info info{};
    info.struct_size = sizeof info;
    driver.describe(&info);
    answer.version = info.version ? info.version : "";
    if (question.nodeCount > 0 && !driver.check_ops)
      return NN_OK;
    nn_status status = explain("cannot open the device", open());
    answer.isAbsent = status == NN_DEVICE_UNAVAILABLE;
    return status == NN_OK && question.nodeCount > 0 ? checkOps(answer.reasons)
                                                     : status;
  }

private:
  nn_status load() {
    const char *name = question.driver.c_str();
    const void *table = builtInDriver(name);
    if (!question.library.empty()) {
      ResidentLibrary library;
      NN_TRY(library.load(question.library.c_str()));
      table = library.find(("nn_driver_" + question.driver).c_str());
    }
    if (!table)
      return question.library.empty()
                 ? fail(NN_FAILED, "no library is named for driver '%s'", name)
                 : fail(NN_FAILED, "'%s' exports no nn_driver_%s",
                        question.library.c_str(), name);
    driver = readStruct(static_cast<const nn_driver *>(table));
    return verifyDriver(name, &driver);
  }

  template <typename Function, typename... Arguments>
  nn_status call(Function function, Arguments... arguments) {
    std::string error(errorCapacity / 2, '\0');
    nn_driver_call context{sizeof context, NN_FAULT_NONE, error.data(),
                           error.size(), deadline};
    nn_status status = toStatus(function(&context, arguments...));
    return status == NN_OK
               ? NN_OK
               : fail(status, "%s",
                      error[0] ? error.c_str() : describeStatus(status));
  }

  nn_status open() {
    std::vector<const char *> options;
    for (size_t i = 0; i + 1 < question.options.size(); i += 2)
      if (!question.options[i].starts_with(tolerancePrefix))
        options.insert(options.end(), {question.options[i].c_str(),
                                       question.options[i + 1].c_str()});
    void *handle = nullptr;
    NN_TRY(call(driver.open, options.data(), options.size() / 2, &handle));
    device = handle;
    return device ? NN_OK : fail(NN_FAILED, "the driver opened no device");
  }

  nn_status checkOps(std::vector<std::string> &reasons) {
    uint64_t mostBytes = 1;
    for (const DriverQuestion::Constant &constant : question.constants)
      mostBytes = std::max(mostBytes, constant.bytes);
    // It takes no memory until it is written.
    std::unique_ptr<void, void (*)(void *)> zeros(std::calloc(mostBytes, 1),
                                                  std::free);
    if (!zeros)
      return fail(NN_OUT_OF_MEMORY, "there is no memory for the constants");
    std::vector<nn_driver_bytes> constants;
    constants.reserve(question.constants.size());
    for (const auto &[bytes, data] : question.constants)
      constants.push_back({sizeof(nn_driver_bytes),
                           data.empty() ? zeros.get() : data.data(), bytes});
    nn_driver_payload payload{.struct_size = sizeof payload,
                              .preference = NN_PREFER_FAST,
                              .data = question.graph.data(),
                              .bytes = question.graph.size(),
                              .scratch_bytes = 0,
                              .input_count = uint32_t(question.inputCount),
                              .output_count = uint32_t(question.outputCount),
                              .constant_count = uint32_t(constants.size()),
                              .constants = constants.data(),
                              .priority = NN_PRIORITY_MEDIUM};
    if (!driver.supports(device, &payload))
      return fail(NN_FAILED, "the driver does not support the graph's version");
    Refusals refusals(question.nodeCount);
    NN_TRY(explain("check_ops failed",
                   call(driver.check_ops, device, &payload, &refusals)));
    if (refusals.hasUnknownNode)
      return fail(NN_FAILED, "check_ops refused a node that the graph lacks");
    reasons = std::move(refusals.reasons);
    return NN_OK;
  }

  const DriverQuestion &question;
  int64_t deadline;
  nn_driver driver{};
  void *device = nullptr;
};

} // namespace

/// Only the first answer counts.
static void writeAnswer(const char *path, const DriverAnswer &answer) {
  static std::once_flag once;
  std::call_once(
      once, [&] { std::ofstream(path, std::ios::binary) << answer.write(); });
}

static void endAfter(unsigned seconds, const char *answerPath) {
  std::thread([=] {
    std::this_thread::sleep_for(std::chrono::seconds(seconds));
    writeAnswer(answerPath, {.failure = "it gave no answer in " +
                                        std::to_string(seconds) + " s"});
    std::_Exit(0);
  }).detach();
}

int main(int argc, char **argv) {
  std::ostringstream file;
  if (argc == 3)
    file << std::ifstream(argv[1], std::ios::binary).rdbuf();
  std::optional<DriverQuestion> question = DriverQuestion::read(file.view());
  if (!question) {
    std::fprintf(stderr,
                 "%s: error: nn-compile and libneuralnetworks.so of the same "
                 "release start this program\n",
                 kAskDriverProgram);
    return 1;
  }
  endAfter(question->getSeconds(), argv[2]);
  {
    Interview interview(*question);
    DriverAnswer answer;
    if (guarded([&] { return interview.run(answer); }) != NN_OK)
      answer.failure = nn_last_error();
    writeAnswer(argv[2], answer);
    // The driver gets a moment to close its device.
    endAfter(1, argv[2]);
  }
  std::fflush(nullptr);
  std::_Exit(0);
}
