// The tables are the structs of model_abi.h themselves, filled in here and
// copied byte for byte, with relocations where their pointers are.

#include "Tables.h"
#include "Weights.h"

#include "nn/Dialect/Utils/Quantization.h"
#include "nn/Support/DataTypes.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/xxhash.h"

#include <map>

using namespace llvm;
using namespace nn;

namespace {
template <typename T>
class Record {
public:
  Record() {
    // The padding too, so that the same model gives the same bytes.
    std::memset(&fields, 0, sizeof(T));
    fields.struct_size = sizeof(T);
  }

  T *operator->() { return &fields; }

  template <typename Pointer>
  void link(Pointer T::*field, Constant *target) {
    if (target)
      links[reinterpret_cast<char *>(&(fields.*field)) - bytes().data()] =
          target;
  }

  /// As members of a packed struct.
  void appendTo(SmallVectorImpl<Constant *> &members, LLVMContext &context) {
    size_t done = 0;
    auto copyUpTo = [&](size_t end) {
      if (end > done)
        members.push_back(ConstantDataArray::getString(
            context, bytes().slice(done, end), /*AddNull=*/false));
    };
    for (auto [offset, target] : links) {
      copyUpTo(offset);
      members.push_back(target);
      done = offset + sizeof(void *);
    }
    copyUpTo(sizeof(T));
  }

private:
  StringRef bytes() { return {reinterpret_cast<char *>(&fields), sizeof(T)}; }

  T fields;
  std::map<size_t, Constant *> links;
};

class TableWriter {
public:
  TableWriter(Model &model, DriverLinkage drivers, Module &module)
      : model(model), drivers(drivers), module(module),
        context(module.getContext()), weights(model) {}

  Error write(WeightsFile *file) {
    Record<nn_model> root;
    if (Error error = placeWeights(root, file))
      return error;
    root->magic = NN_MODEL_MAGIC;
    root->architecture =
        model.triple.isAArch64() ? NN_ARCH_AARCH64 : NN_ARCH_X86_64;
    root.link(&nn_model::name, text(model.name));
    root->preference = static_cast<uint32_t>(model.schedule.getPreference());
    root->input_count = model.getInputs().size();
    root->output_count = model.getOutputs().size();
    root->state_count = model.stateCount;
    root->slot_count = model.slots.size();
    root->step_count = model.steps.size();
    root->device_count = model.devices.size();
    root->variant_count = model.isas.size();
    root.link(&nn_model::slots, table(model.slots, &TableWriter::makeSlot));
    root.link(&nn_model::steps, table(model.steps, &TableWriter::makeStep));
    root.link(&nn_model::devices,
              table(model.devices, &TableWriter::makeDevice));
    root.link(&nn_model::variants,
              table(seq(model.isas.size()), &TableWriter::makeIsaVersion));
    root->arena_bytes = *model.schedule.getArenaBytes();

    SmallVector<Constant *> members;
    root.appendTo(members, context);
    auto *value = ConstantStruct::getAnon(context, members, /*Packed=*/true);
    auto *symbol = new GlobalVariable(module, value->getType(), true,
                                      GlobalValue::ExternalLinkage, value,
                                      model.getSymbol());
    symbol->setAlignment(Align(alignof(nn_model)));
    return Error::success();
  }

private:
  Error placeWeights(Record<nn_model> &root, WeightsFile *file) {
    // Code must reach all of a program's data with 32-bit offsets.
    constexpr uint64_t maxLinkedBytes = 2'000'000'000;
    root->weight_bytes = weights.bytes.size();
    bool isSeparate =
        root->weight_bytes > maxLinkedBytes || (file && file->isWanted);
    // The oldest that will do, so that older runtimes take what they can run.
    root->abi_version = isSeparate ? 3 : 2;
    if (!isSeparate) {
      root.link(&nn_model::weights, blob(weights.bytes, Weights::kAlignment));
      return Error::success();
    }
    if (!file)
      return createStringError("weights above 2 GB need a file of their own, "
                               "which only nn-compile writes");
    root.link(&nn_model::weights_file, text(file->name));
    root->weights_checksum = file->checksum = xxHash64(weights.bytes);
    file->bytes = std::move(weights.bytes);
    return Error::success();
  }

  Constant *global(Constant *value, uint64_t alignment = alignof(uint64_t)) {
    GlobalVariable *&variable = globals[value];
    if (!variable)
      variable = new GlobalVariable(module, value->getType(), true,
                                    GlobalValue::PrivateLinkage, value);
    variable->setAlignment(
        std::max(Align(alignment), variable->getAlign().valueOrOne()));
    return variable;
  }
  Constant *blob(StringRef bytes, uint64_t alignment) {
    return global(ConstantDataArray::getString(context, bytes, false),
                  alignment);
  }
  Constant *text(StringRef text) {
    return global(ConstantDataArray::getString(context, text), 1);
  }
  Constant *texts(ArrayRef<StringRef> all) {
    auto pointers =
        map_to_vector(all, [&](StringRef one) { return text(one); });
    return global(ConstantStruct::getAnon(context, pointers));
  }
  template <typename T>
  Constant *numbers(ArrayRef<T> values) {
    return global(ConstantDataArray::get(context, values));
  }

  /// An array with `make(item, extra...)` for each item.
  template <typename Range, typename Make, typename... Extra>
  Constant *table(Range &&items, Make make, Extra &&...extra) {
    SmallVector<Constant *> members;
    for (auto &&item : items)
      (this->*make)(item, extra...).appendTo(members, context);
    if (members.empty())
      return nullptr;
    return global(ConstantStruct::getAnon(context, members, /*Packed=*/true));
  }

  Record<nn_slot> makeSlot(const Model::Slot &slot) {
    Record<nn_slot> record;
    record->kind = slot.kind;
    record->flags = slot.isResident ? NN_SLOT_DEVICE_RESIDENT : 0;
    record->index = slot.index;
    record->dtype = getDataType(elementTypeOf(slot.value)).code;
    record->rank = rankOf(slot.value);
    Shape dims(shapeOf(slot.value));
    llvm::replace(dims, mlir::ShapedType::kDynamic, int64_t{NN_DYNAMIC});
    record.link(&nn_slot::dims, numbers<int64_t>(dims));
    record->arena_offset = slot.arenaOffset;
    record.link(&nn_slot::name, text(slot.name));
    record.link(&nn_slot::signature_name, text(slot.signatureName));
    if (std::optional<Quantization> type = Quantization::of(slot.value)) {
      record->scale = type->getScale();
      record->zero_point = type->getZeroPoint();
    }
    if (slot.initialValue)
      record.link(&nn_slot::initial_value, table(ArrayRef(slot.initialValue),
                                                 &TableWriter::makeConstant));
    return record;
  }

  Record<nn_constant> makeConstant(mlir::Attribute constant) {
    Record<nn_constant> record;
    record->offset = weights.offsets.at(constant);
    record->bytes = getByteSize(cast<mlir::ElementsAttr>(constant).getType());
    return record;
  }

  /// A region or a payload, with the memory that it needs.
  template <typename T>
  Record<T> makeCode(ArrayRef<mlir::Attribute> constants,
                     uint64_t scratchBytes) {
    Record<T> record;
    record->constant_count = constants.size();
    record.link(&T::constants, table(constants, &TableWriter::makeConstant));
    record->scratch_bytes = scratchBytes;
    return record;
  }

  Record<nn_region> makeRegion(Model::Step &step, size_t isa) {
    if (step.code.empty())
      return {};
    cpu::ExportOp code = step.code[isa];
    auto record = makeCode<nn_region>(code.getConstants().getValue(),
                                      code.getScratchBytes());
    record.link(&nn_region::run, module.getFunction(code.getFunction()));
    if (std::optional<StringRef> name = code.getShapeFunction())
      record.link(&nn_region::infer_shapes, module.getFunction(*name));
    return record;
  }

  Record<nn_payload> makePayload(const Payload &payload) {
    auto record = makeCode<nn_payload>(payload.constants, payload.scratchBytes);
    record.link(&nn_payload::data, blob(payload.bytes, Payload::kAlignment));
    record->bytes = payload.bytes.size();
    record->cpu_features = payload.cpuFeatures;
    return record;
  }

  Record<nn_variant> makeIsaVersion(size_t isa) {
    Record<nn_variant> record;
    record->cpu_features = model.isas[isa]->runtimeFeatures;
    record.link(&nn_variant::name, text(model.isas[isa]->name));
    record.link(&nn_variant::regions,
                table(model.steps, &TableWriter::makeRegion, isa));
    return record;
  }

  Record<nn_step> makeStep(Model::Step &step) {
    Record<nn_step> record;
    record->device = step.device;
    record->input_count = step.inputs.size();
    record->output_count = step.outputs.size();
    record.link(&nn_step::inputs, numbers<uint32_t>(step.inputs));
    record.link(&nn_step::outputs, numbers<uint32_t>(step.outputs));
    record->op_count = step.ops.size();
    record.link(&nn_step::ops, texts(step.ops));
    record->payload_count = step.payloads.size();
    record.link(&nn_step::payloads,
                table(step.payloads, &TableWriter::makePayload));
    return record;
  }

  Record<nn_device> makeDevice(DeviceOp device) {
    SmallVector<StringRef> options;
    for (mlir::NamedAttribute option : device.getOptions())
      if (option.getName() != kPayloadOption)
        options.append({option.getName().getValue(),
                        cast<mlir::StringAttr>(option.getValue()).getValue()});
    Record<nn_device> record;
    record->option_count = options.size() / 2;
    record.link(&nn_device::options, texts(options));
    record.link(&nn_device::name, text(device.getName()));
    record.link(&nn_device::driver_name, text(device.getDriver()));
    const DeviceBackend *backend =
        BackendRegistry::get(device.getContext()).lookup(device);
    if (drivers == DriverLinkage::BySymbol && backend && backend->isBuiltIn())
      record.link(
          &nn_device::driver,
          module.getOrInsertGlobal(("nn_driver_" + device.getDriver()).str(),
                                   Type::getInt8Ty(context)));
    return record;
  }

  Model &model;
  DriverLinkage drivers;
  Module &module;
  LLVMContext &context;
  Weights weights;
  DenseMap<Constant *, GlobalVariable *> globals;
};
} // namespace

Error nn::addTables(Model &model, DriverLinkage drivers, WeightsFile *file,
                    Module &module) {
  return TableWriter(model, drivers, module).write(file);
}
