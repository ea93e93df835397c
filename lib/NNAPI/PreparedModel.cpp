#include "PreparedModel.h"

#include "nn/Formats/NNAPI/Files.h"

#include "nn/Runtime/Cache/Sha256.h"
#include "nn/Runtime/Platform/MemoryFile.h"

#include <algorithm>

namespace nn::nnapi {

constexpr size_t kMaxSpecializations = 16;

static void setCache(nn_compilation *compilation, const Caching &caching) {
  std::vector<int> files(caching.stepFiles.size());
  std::ranges::transform(caching.stepFiles, files.begin(),
                         &runtime::FileDescriptor::get);
  check(caching.directory.empty()
            ? nn_compilation_set_cache_descriptors(
                  compilation, files.data(), files.size(), caching.token.data(),
                  caching.token.size())
            : nn_compilation_set_cache_directory(
                  compilation, caching.directory.c_str(), caching.token.data(),
                  caching.token.size()));
}

static void configure(nn_compilation *compilation, const Settings &settings) {
  check(nn_compilation_set_mode(compilation, settings.mode));
  check(nn_compilation_set_priority(compilation, settings.priority));
  check(nn_compilation_set_threads(
      compilation, parseCount("NN_THREADS", getSetting("NN_THREADS"))));
  if (getSetting("NN_ISOLATE") == "0")
    check(nn_compilation_disable_isolation(compilation));
  if (getSetting("NN_RESULT_CHECKS") == "0")
    check(nn_compilation_disable_result_checks(compilation));
  for (const Device *device : settings.devices)
    if (!device->library.empty())
      check(nn_compilation_set_driver_library(
          compilation, device->driver.c_str(), device->library.c_str()));
  if (settings.fault != NN_FAULT_NONE)
    check(nn_compilation_inject_fault(compilation, settings.fault,
                                      NN_ALL_DEVICE_STEPS));
  if (settings.caching)
    setCache(compilation, *settings.caching);
}

Specialization::Specialization(Bytes code, const Settings &settings,
                               Deadline deadline) {
  runtime::FileDescriptor file;
  if (runtime::makeMemoryFile("nnapi-model", code, file) != NN_OK)
    fail(ANEURALNETWORKS_OP_FAILED,
         "cannot hold the compiled model: ", nn_last_error());
  library = acquire<decltype(library)>(nn_library_open,
                                       runtime::pathOfMemoryFile(file).c_str());
  compilation =
      acquire<decltype(compilation)>(nn_compilation_create, getModel());
  configure(compilation.get(), settings);
  check(nn_compilation_set_timeout(compilation.get(),
                                   deadline.getNanosecondsLeft()));
  check(nn_compilation_finish(compilation.get()));
}

RuntimeExecution Specialization::acquireExecution() {
  if (std::lock_guard lock(mutex); idle)
    return std::move(idle);
  return acquire<RuntimeExecution>(nn_execution_create, compilation.get());
}

void Specialization::releaseExecution(RuntimeExecution execution) {
  std::lock_guard lock(mutex);
  idle = std::move(execution);
}

static void requireSupport(const Graph &graph, const Devices &devices) {
  std::vector<bool> isSupported = findSupported(graph, devices);
  for (size_t i = 0; i < isSupported.size(); ++i)
    requireData(isSupported[i], "none of the devices can run operation ", i,
                " (", getName(graph.operations[i]), ")");
}

PreparedModel::PreparedModel(Settings given) : settings(std::move(given)) {
  Deadline deadline(settings.timeout);
  const Graph &graph = *settings.graph;
  // With a CPU this asks the compiler nothing, and finds unclaimed extensions.
  Devices withCpu = settings.devices;
  withCpu.push_back(getAllDevices().back());
  requireSupport(graph, withCpu);

  std::vector<Argument> inputs;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const Operand &input = getPort(NN_INPUT, i);
    InputUse use = graph.inputUses[i];
    if (!input.isSpecified() || use.need != Need::Nothing || use.isOptional)
      return;
    inputs.push_back({.sizes = input.sizes});
  }
  eager = getSpecialization(inputs, deadline);
}

const Operand &PreparedModel::getPort(nn_direction direction,
                                      uint32_t index) const {
  const Graph &graph = *settings.graph;
  const Indices &ports = direction == NN_INPUT ? graph.inputs : graph.outputs;
  requireData(index < ports.size(), "there is no ",
              direction == NN_INPUT ? "input " : "output ", int32_t(index),
              ": the model has ", ports.size());
  return graph.operands[ports[index]];
}

std::set<std::string> PreparedModel::findDevicesOf(nn_direction direction,
                                                   uint32_t index) const {
  std::set<std::string> names;
  if (!eager)
    return names;
  nn_role role{.struct_size = sizeof role};
  nn_step_info step{.struct_size = sizeof step};
  for (uint32_t number = 0;
       nn_compilation_describe_role(eager->getCompilation(), direction, index,
                                    number, &role) == NN_OK;
       ++number) {
    check(nn_model_describe_step(eager->getModel(), role.step, &step));
    names.insert(step.device);
  }
  return names;
}

bool PreparedModel::isPassed(size_t index, const Argument &input) const {
  return !input.isOmitted &&
         settings.graph->inputUses[index].need == Need::Nothing;
}

/// Equal for inputs that one specialisation serves.
std::string PreparedModel::describe(std::span<const Argument> inputs) const {
  std::string text;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Argument &input = inputs[i];
    text += input.isOmitted ? "-" : toText(input.sizes);
    if (!isPassed(i, input))
      text.append(reinterpret_cast<const char *>(input.bytes.data()),
                  input.bytes.size());
  }
  return text;
}

Graph PreparedModel::specialize(std::span<const Argument> inputs) const {
  Graph graph = *settings.graph;
  graph.inputs.clear();
  for (size_t i = 0; i < inputs.size(); ++i) {
    uint32_t index = settings.graph->inputs[i];
    Operand &operand = graph.operands[index];
    if (inputs[i].isOmitted) {
      operand.lifetime = Lifetime::Omitted;
      continue;
    }
    operand.sizes = inputs[i].sizes;
    if (isPassed(i, inputs[i])) {
      graph.inputs.push_back(index);
    } else {
      operand.lifetime = Lifetime::Constant;
      operand.data = inputs[i].bytes;
    }
  }
  return graph;
}

std::shared_ptr<Specialization>
PreparedModel::getSpecialization(std::span<const Argument> inputs,
                                 Deadline deadline) const {
  if (eager && std::ranges::none_of(inputs, &Argument::isOmitted))
    return eager;
  std::string description = describe(inputs);
  std::unique_lock lock(mutex);
  auto known = std::ranges::find(specializations, description,
                                 &decltype(specializations)::value_type::first);
  if (known != specializations.end()) {
    specializations.splice(specializations.begin(), specializations, known);
    return known->second;
  }
  // Executions of other specialisations go on meanwhile.
  lock.unlock();
  std::shared_ptr<Specialization> specialization =
      build(specialize(inputs), deadline);
  lock.lock();
  specializations.emplace_front(std::move(description), specialization);
  if (specializations.size() > kMaxSpecializations)
    specializations.pop_back();
  return specialization;
}

static CompilerInput getCompilerInput(const Settings &settings, Bytes model) {
  constexpr std::array preferences{"fast", "sustained", "low-power"};
  // Android's rule believes the figures, so guesses must be measured instead.
  bool measures =
      !settings.hasChosenDevices &&
      std::ranges::any_of(settings.devices, &Device::hasGuessedFigures);
  CompilerInput input{
      .model = model,
      .flags = {"--cpu=native", measures ? "--policy=cost" : "--policy=per-op",
                "--preference=" + toText(preferences[settings.preference])}};
  if (settings.graph->isRelaxed)
    input.flags.emplace_back("--precision=float16");
  if (std::ranges::all_of(settings.devices, &Device::isCpu))
    return input;
  addDevices(input, settings.devices);
  for (const Device *device : settings.devices)
    input.flags.push_back("--use-device=" +
                          (device->isCpu() ? "cpu" : device->name));
  return input;
}

/// Of all that decides the code, so that a reused token finds no other model's.
static runtime::FileCache::Key getKey(const Settings &settings,
                                      const CompilerInput &input) {
  std::string text = NN_VERSION " " + input.devices;
  for (const std::string &flag : input.flags)
    text += '\0' + flag;
  // Another version of a driver may take other ops.
  for (const Device *device : settings.devices)
    text += '\0' + device->version;
  return runtime::Sha256()
      .add(settings.caching->token)
      .add(std::as_bytes(std::span(text.c_str(), text.size() + 1)))
      .add(input.model)
      .finish();
}

std::shared_ptr<Specialization> PreparedModel::build(const Graph &graph,
                                                     Deadline deadline) const {
  File model = writeGraph(graph);
  CompilerInput input = getCompilerInput(settings, model.bytes);
  const Caching *caching = settings.caching.get();
  runtime::FileCache::Key key{};
  std::vector<std::byte> code;
  if (caching) {
    key = getKey(settings, input);
    code = caching->code->read(key, 0);
  }
  // Cached code that does not load may be for another CPU.
  std::shared_ptr<Specialization> specialization;
  if (!code.empty() && enter("the cache", [&] {
                         specialization = std::make_shared<Specialization>(
                             code, settings, deadline);
                       }) == ANEURALNETWORKS_NO_ERROR) {
    count(NN_NNAPI_CACHE_HITS);
    return specialization;
  }

  try {
    code = runCompiler(input, deadline);
  } catch (const Error &error) {
    // If the devices are the reason, that has a code of its own.
    if (error.code == ANEURALNETWORKS_OP_FAILED)
      requireSupport(graph, settings.devices);
    throw;
  }
  count(NN_NNAPI_COMPILED);
  specialization = std::make_shared<Specialization>(code, settings, deadline);
  if (caching && code.size() < NN_DEFAULT_CACHE_LIMIT_BYTES &&
      caching->code->write(key, 0, code))
    caching->code->trim(NN_DEFAULT_CACHE_LIMIT_BYTES);
  return specialization;
}

} // namespace nn::nnapi
