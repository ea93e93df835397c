#include "TestModel.h"

#include "Runtime/Platform/CpuFeatures.h"

#include <fstream>

std::string readFile(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

TestModel::TestModel(int64_t length) : length(length) {
  header.magic = NN_MODEL_MAGIC;
  header.abi_version = NN_ABI_VERSION;
  header.architecture = nn::runtime::hostArchitecture;
  header.name = "test";
  header.input_count = header.output_count = header.device_count = 1;
  device.name = "npu";
  device.driver_name = "sim";
  device.driver = &nn_driver_sim;
  variants.push_back({sizeof(nn_variant), 0, "baseline", nullptr});
  slots[addSlot(NN_SLOT_INPUT)].name = "x";
  slots[addSlot(NN_SLOT_OUTPUT)].name = "y";
}

uint32_t TestModel::addSlot(nn_slot_kind kind, uint32_t flags) {
  auto slot = sized<nn_slot>();
  slot.kind = kind;
  slot.flags = flags;
  slot.dtype = NN_FLOAT32;
  slot.rank = 1;
  slot.dims = &length;
  slot.name = "t";
  slot.signature_name = "";
  slot.arena_offset = header.arena_bytes;
  header.arena_bytes += NN_ALIGNMENT;
  header.state_count += kind == NN_SLOT_STATE_IN;
  slots.push_back(slot);
  return slots.size() - 1;
}

const nn_constant *TestModel::addConstant(const Floats &values) {
  constants.push_back({sizeof(nn_constant), weights.size() * sizeof(float),
                       values.size() * sizeof(float)});
  weights.insert(weights.end(), values.begin(), values.end());
  return &constants.back();
}

void TestModel::addStep(int32_t deviceIndex, Slots inputs, Slots outputs,
                        float addend) {
  static const std::string code = readFile(NN_TEST_INPUTS "/sim_payload.so");
  static const char *const ops[] = {"nn.add"};
  const nn_constant *constant =
      addConstant({addend, float(inputs.size()), float(outputs.size())});
  payloads.push_back(
      {sizeof(nn_payload), 1, constant, code.data(), code.size(), 0, 0});
  regions.push_back({sizeof(nn_region), 1, constant, sum_region, nullptr, 0});
  const Slots &in = slotLists.emplace_back(std::move(inputs));
  const Slots &out = slotLists.emplace_back(std::move(outputs));
  steps.push_back({sizeof(nn_step), deviceIndex, uint32_t(in.size()),
                   uint32_t(out.size()), in.data(), out.data(), 1, 1, ops,
                   &payloads.back(), NN_STEP_REGION, 0, 0, nullptr});
}

void TestModel::addStep(nn_region_fn code, Slots inputs, Slots outputs) {
  addStep(onCpu, std::move(inputs), std::move(outputs), 0);
  regions.back().run = code;
}

uint32_t TestModel::addCondition() {
  uint32_t slot = addSlot();
  slots[slot].dtype = NN_BOOL;
  slots[slot].rank = 0;
  return slot;
}

void TestModel::addLoop(Slots inputs, Slots arguments, Slots yields,
                        Slots outputs, const std::function<void()> &addBody) {
  addStep(nn_region_fn(nullptr), std::move(inputs), std::move(outputs));
  uint32_t first = steps.size();
  addBody();
  const Slots &in = slotLists.emplace_back(std::move(arguments));
  const Slots &out = slotLists.emplace_back(std::move(yields));
  blocks.push_back({sizeof(nn_block), first, uint32_t(steps.size() - first),
                    uint32_t(in.size()), uint32_t(out.size()), in.data(),
                    out.data()});
  steps[first - 1].kind = NN_STEP_LOOP;
  steps[first - 1].block_count = 1;
  steps[first - 1].blocks = &blocks.back();
}

void TestModel::endPlan() {
  plans.push_back({sizeof(nn_block), entry.step_count,
                   uint32_t(steps.size() - entry.step_count), 0, 0, nullptr,
                   nullptr});
  entry.step_count = steps.size();
  entry.first_output = entry.input_count = entry.output_count = 1;
  entry.name = "main";
  entry.model = &header;
  entry.plans = plans.data();
  entry.plan_count = plans.size();
  header.entries = &entry;
  header.entry_count = 1;
}

nn_model *TestModel::get() {
  for (nn_variant &variant : variants)
    variant.regions = regions.data();
  device.options = deviceOptions.data();
  device.option_count = deviceOptions.size() / 2;
  devices = {device, device};
  devices[onDsp].name = "dsp";
  devices[onDsp].options = dspOptions.data();
  devices[onDsp].option_count = dspOptions.size() / 2;
  header.devices = devices.data();
  if (!plans.empty() && std::ranges::count(steps, onDsp, &nn_step::device))
    header.device_count = 2;
  header.slots = slots.data();
  header.slot_count = slots.size();
  header.steps = steps.data();
  header.step_count = steps.size();
  header.variants = variants.data();
  header.variant_count = variants.size();
  header.weights = weights.data();
  header.weight_bytes = weights.size() * sizeof(float);
  return &header;
}

nn_compilation *compile(const nn_model *model, const Configure &configure,
                        nn_status &status) {
  nn_compilation *compilation = nullptr;
  status = nn_compilation_create(model, &compilation);
  if (status != NN_OK)
    return nullptr;
  if (configure)
    configure(compilation);
  status = nn_compilation_finish(compilation);
  if (status == NN_OK)
    return compilation;
  nn_compilation_free(compilation);
  return nullptr;
}

nn_status tryCompile(TestModel &model, const Configure &configure) {
  nn_status status = NN_OK;
  nn_compilation_free(compile(model.get(), configure, status));
  return status;
}

TestRun::TestRun(const nn_model *model, const Configure &configure) {
  nn_status status = NN_OK;
  nn_compilation *compilation = compile(model, configure, status);
  EXPECT_OK(status);
  bind(compilation);
  nn_compilation_free(compilation);
}

void TestRun::bind(const nn_compilation *compilation) {
  EXPECT_OK(nn_execution_create(compilation, &execution));
  EXPECT_OK(nn_execution_set_input(execution, 0, input.data(), 8));
  EXPECT_OK(nn_execution_set_output(execution, 0, output.data(), 8));
}

Floats TestRun::result() {
  std::fill(output.begin(), output.end(), -1);
  EXPECT_OK(run());
  return output;
}

nn_report TestRun::report() const {
  auto last = sized<nn_report>();
  EXPECT_OK(nn_execution_report(execution, &last));
  return last;
}

nn_step_report TestRun::step(uint32_t index) const {
  auto report = sized<nn_step_report>();
  EXPECT_OK(nn_execution_report_step(execution, index, &report));
  return report;
}

Names TestRun::ranOn() const {
  Names names(report().step_count);
  for (uint32_t i = 0; i < names.size(); ++i)
    names[i] = step(i).ran_on;
  return names;
}
