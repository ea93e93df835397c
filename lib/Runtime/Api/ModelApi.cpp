#include "Arguments.h"
#include "Runtime/Model/ModelTables.h"
#include "Runtime/Model/Shape.h"

using namespace nn::runtime;

template <typename Body>
static nn_status withTables(const nn_model *model, Body body) {
  ModelTables tables;
  NN_TRY(tables.load(model));
  return body(tables);
}

static nn_status describeSlot(const Slot &slot, nn_tensor_info *info) {
  return fillStruct(info, describeTensor(slot, declaredShape(slot)));
}

nn_status nn_model_describe(const nn_model *model, nn_model_info *info) {
  NN_REQUIRE(model);
  NN_REQUIRE(info);
  return withTables(model, [&](const ModelTables &tables) {
    const nn_model &header = tables.header;
    return fillStruct(
        info, {.struct_size = sizeof *info,
               .input_count = tables.entry().input_count,
               .output_count = tables.entry().output_count,
               .state_count = header.state_count,
               .step_count = tables.entry().planList.front().step_count,
               .name = header.name,
               .weights_file = header.weights_file ? header.weights_file : "",
               .entry = tables.entry().name,
               .entry_count = uint32_t(tables.entries.size()),
               .plan_count = uint32_t(tables.entry().planList.size())});
  });
}

nn_status nn_model_describe_input(const nn_model *model, uint32_t index,
                                  nn_tensor_info *info) {
  NN_REQUIRE(model);
  NN_REQUIRE(info);
  return withTables(model, [&](const ModelTables &tables) {
    NN_TRY(tables.entry().findInput(index));
    return describeSlot(tables.slots[index], info);
  });
}

nn_status nn_model_describe_output(const nn_model *model, uint32_t index,
                                   nn_tensor_info *info) {
  NN_REQUIRE(model);
  NN_REQUIRE(info);
  return withTables(model, [&](const ModelTables &tables) {
    NN_TRY(tables.entry().findOutput(index));
    return describeSlot(tables.slots[index], info);
  });
}

nn_status nn_model_describe_step(const nn_model *model, uint32_t index,
                                 nn_step_info *info) {
  NN_REQUIRE(model);
  NN_REQUIRE(info);
  return withTables(model, [&](const ModelTables &tables) {
    NN_TRY(tables.entry().findStep(index));
    const Step &step = tables.steps[index];
    return fillStruct(info, {.struct_size = sizeof *info,
                             .op_count = step.op_count,
                             .ops = step.ops,
                             .device = tables.deviceName(step)});
  });
}

static nn_status findPort(const char *role, std::span<const Slot> ports,
                          const char *name, uint32_t &index) {
  for (auto field : {&Slot::name, &Slot::signature_name})
    for (index = 0; *name && index < ports.size(); ++index)
      if (std::strcmp(ports[index].*field, name) == 0)
        return NN_OK;
  fail(NN_INVALID_ARGUMENT, "the model has no %s '%s'; it has%s", role, name,
       ports.empty() ? " none" : "");
  for (const Slot &port : ports)
    fail(NN_INVALID_ARGUMENT, "%s '%s'", nn_last_error(), port.name);
  return NN_INVALID_ARGUMENT;
}

nn_status nn_model_find_input(const nn_model *model, const char *name,
                              uint32_t *index) {
  NN_REQUIRE(model);
  NN_REQUIRE(name);
  NN_REQUIRE(index);
  return withTables(model, [&](const ModelTables &tables) {
    const Entry &entry = tables.entry();
    return findPort(
        "input",
        std::span(tables.slots).subspan(entry.first_input, entry.input_count),
        name, *index);
  });
}

nn_status nn_model_find_output(const nn_model *model, const char *name,
                               uint32_t *index) {
  NN_REQUIRE(model);
  NN_REQUIRE(name);
  NN_REQUIRE(index);
  return withTables(model, [&](const ModelTables &tables) {
    const Entry &entry = tables.entry();
    return findPort(
        "output",
        std::span(tables.slots).subspan(entry.first_output, entry.output_count),
        name, *index);
  });
}

nn_status nn_model_get_entry(const nn_model *model, uint32_t index,
                             const nn_model **entry) {
  NN_REQUIRE(model);
  NN_REQUIRE(entry);
  return withTables(model, [&](const ModelTables &tables) {
    NN_TRY(checkIndex("entry", index, tables.entries.size()));
    *entry = tables.entries[index].model;
    return NN_OK;
  });
}

nn_status nn_model_find_entry(const nn_model *model, const char *name,
                              const nn_model **entry) {
  NN_REQUIRE(model);
  NN_REQUIRE(name);
  NN_REQUIRE(entry);
  return withTables(model, [&](const ModelTables &tables) {
    uint32_t index = 0;
    NN_TRY(tables.findEntry(name, index));
    *entry = tables.entries[index].model;
    return NN_OK;
  });
}
