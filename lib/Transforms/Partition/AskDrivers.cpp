#include "nn/Transforms/AskDrivers.h"

#include "nn/Devices/Capabilities.h"
#include "nn/Dialect/IR/Schedule.h"
#include "nn/Dialect/Utils/Constants.h"
#include "nn/Formats/Driver/Question.h"
#include "nn/Support/Diagnostics.h"
#include "nn/Support/Files.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace mlir;
using namespace nn;
namespace fs = llvm::sys::fs;

static DriverQuestion::Constant packConstant(Attribute constant) {
  if (auto type = dyn_cast<TypeAttr>(constant))
    return {uint64_t(getByteSize(type.getValue())), ""};
  ConstantBytes data(cast<ElementsAttr>(constant));
  return {data.bytes().size(), {data.bytes().begin(), data.bytes().end()}};
}

static DriverQuestion packQuestion(const Device &device, StringRef library,
                                   size_t nodeCount, Question question) {
  // The loader would search its own folders for a bare name.
  std::string path = (library.contains('/') ? "" : "./") + library.str();
  DriverQuestion packed{.driver = device.driver,
                        .library = path,
                        .options = {},
                        .nodeCount = nodeCount,
                        .graph = std::move(question.payload.bytes),
                        .inputCount = question.inputCount,
                        .outputCount = question.outputCount};
  for (const auto &[key, value] : device.options)
    if (key != kPayloadOption)
      packed.options.insert(packed.options.end(), {key, value});
  for (Attribute constant : question.payload.constants)
    packed.constants.push_back(packConstant(constant));
  return packed;
}

static std::string readOrEmpty(const std::string &path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  return file ? (*file)->getBuffer().str() : "";
}

static DriverAnswer putQuestion(const DriverQuestion &question) {
  SmallString<128> folder;
  if (std::error_code error = fs::createUniqueDirectory("nn-ask", folder))
    return {.failure = "cannot make a temporary folder: " + error.message()};
  llvm::scope_exit removal(
      [&] { std::ignore = fs::remove_directories(folder); });
  std::string input = (folder + "/question").str(),
              output = (folder + "/answer").str(),
              log = (folder + "/log").str();
  if (llvm::Error error = writeFiles({{input, question.write()}}, {}))
    return {.failure = "cannot write " + toString(std::move(error))};

  SmallString<128> program(fs::getMainExecutable(nullptr, nullptr));
  llvm::sys::path::remove_filename(program);
  llvm::sys::path::append(program, kAskDriverProgram);
  std::string ending;
  // The program keeps its own deadline, unless the driver has stopped it.
  int status = llvm::sys::ExecuteAndWait(
      program, {program, input, output}, std::nullopt, {"", log, log},
      question.getSeconds() + 5, /*MemoryLimit=*/0, &ending);
  // What the driver prints must not mix with an explanation.
  llvm::errs() << readOrEmpty(log);
  if (std::optional answer = DriverAnswer::read(readOrEmpty(output)))
    return *answer;
  return {.failure = (kAskDriverProgram + Twine(" ended without an answer: ") +
                      (ending.empty() ? "exit status " + std::to_string(status)
                                      : ending))
                         .str()};
}

static void askDriver(Device &device, StringRef library, ModuleOp model) {
  device.driverRefusals.clear();
  SmallVector<Operation *> ops;
  model.walk([&](Operation *op) {
    if (isPlaced(*op) && findRefusal(device, op).empty())
      ops.push_back(op);
  });
  std::optional<Question> question =
      ops.empty() ? std::nullopt : device.backend->writeQuestion(ops);
  if (!question)
    return;
  DriverAnswer answer = putQuestion(
      packQuestion(device, library, ops.size(), std::move(*question)));
  if (!answer.failure.empty())
    emitWarning(device.loc)
        << "only its rules decide what device '" << device.name
        << "' gets, since its driver cannot be asked: " << answer.failure;
  for (auto [op, reason] : llvm::zip(ops, answer.reasons))
    if (!reason.empty())
      device.driverRefusals[op] =
          "refuses it: " + toOneLine(llvm::json::fixUTF8(reason));
}

LogicalResult nn::askDrivers(ArrayRef<std::string> drivers,
                             MutableArrayRef<Device> devices, ModuleOp model) {
  // The last one of a name counts, as in the runtime.
  llvm::StringMap<StringRef> libraries;
  for (StringRef driver : drivers) {
    auto [name, library] = driver.split('=');
    if (name.empty() || library.empty())
      return emitError(model.getLoc())
             << "a driver is given as NAME=FILE, not '" << driver << "'";
    if (std::ranges::count(devices, name, &Device::driver) == 0)
      emitWarning(model.getLoc())
          << "no device has the driver '" << name << "', so it is not asked";
    libraries[name] = library;
  }
  for (Device &device : devices)
    if (StringRef library = libraries.lookup(device.driver); !library.empty())
      askDriver(device, library, model);
  return success();
}
