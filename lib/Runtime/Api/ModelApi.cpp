#include "Arguments.h"
#include "Runtime/Model/ModelTables.h"
#include "Runtime/Model/Shape.h"

using namespace nn::runtime;

template <typename Body>
static nn_status withTables(const nn_model *model, Body body) {
  return guarded([&] {
    ModelTables tables;
    NN_TRY(tables.load(model));
    return body(tables);
  });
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
               .input_count = header.input_count,
               .output_count = header.output_count,
               .state_count = header.state_count,
               .step_count = header.step_count,
               .name = header.name,
               .weights_file = header.weights_file ? header.weights_file : ""});
  });
}

nn_status nn_model_describe_input(const nn_model *model, uint32_t index,
                                  nn_tensor_info *info) {
  NN_REQUIRE(model);
  NN_REQUIRE(info);
  return withTables(model, [&](const ModelTables &tables) {
    NN_TRY(checkIndex("input", index, tables.header.input_count));
    return describeSlot(tables.slots[index], info);
  });
}

nn_status nn_model_describe_output(const nn_model *model, uint32_t index,
                                   nn_tensor_info *info) {
  NN_REQUIRE(model);
  NN_REQUIRE(info);
  return withTables(model, [&](const ModelTables &tables) {
    NN_TRY(checkIndex("output", index, tables.header.output_count));
    return describeSlot(tables.slots[tables.outputSlot(index)], info);
  });
}

nn_status nn_model_describe_step(const nn_model *model, uint32_t index,
                                 nn_step_info *info) {
  NN_REQUIRE(model);
  NN_REQUIRE(info);
  return withTables(model, [&](const ModelTables &tables) {
    NN_TRY(checkIndex("step", index, tables.steps.size()));
    const Step &step = tables.steps[index];
    return fillStruct(info, {.struct_size = sizeof *info,
                             .op_count = step.op_count,
                             .ops = step.ops,
                             .device = tables.deviceName(step)});
  });
}
