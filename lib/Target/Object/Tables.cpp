// The tables are the structs of model_abi.h themselves, filled in here and
// copied field by field to their places on the target, with relocations for
// pointers.

#include "Tables.h"
#include "Linker.h"

#include "nn/CodeGen/CPU/AbiLayout.h"
#include "nn/CodeGen/CPU/Triples.h"
#include "nn/Dialect/Utils/Quantization.h"
#include "nn/Support/DataTypes.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

#include <map>

using namespace llvm;
using namespace nn;

namespace {
template <typename T>
class Record {
public:
  T *operator->() { return &fields; }

  template <typename Pointer>
  void link(Pointer T::*field, Constant *target) {
    if (target)
      links[reinterpret_cast<char *>(&(fields.*field)) - bytes().data()] =
          target;
  }

  /// As members of a packed struct.
  void appendTo(SmallVectorImpl<Constant *> &members, const Module &module) {
    AbiLayout layout(module.getDataLayout().getPointerSize());
    std::string image(layout.getSize<T>(), '\0');
    fields.struct_size = image.size();
    size_t done = 0;
    auto copyUpTo = [&](size_t end) {
      if (end > done)
        members.push_back(ConstantDataArray::getString(
            module.getContext(), StringRef(image).slice(done, end),
            /*AddNull=*/false));
    };
    layout.forEachField<T>([&](size_t onHost, size_t offset, size_t size) {
      image.replace(offset, size, bytes().substr(onHost, size));
      if (auto link = links.find(onHost); link != links.end()) {
        copyUpTo(offset);
        members.push_back(link->second);
        done = offset + size;
      }
    });
    copyUpTo(image.size());
  }

private:
  StringRef bytes() { return {reinterpret_cast<char *>(&fields), sizeof(T)}; }

  T fields{};
  std::map<size_t, Constant *> links;
};

nn_architecture getArchitecture(const Triple &triple) {
  return triple.isX86()       ? NN_ARCH_X86_64
         : triple.isAArch64() ? NN_ARCH_AARCH64
         : triple.isWasm()    ? NN_ARCH_WASM32
                              : NN_ARCH_ARM;
}

class TableWriter {
public:
  TableWriter(Model &model, DriverLinkage drivers, const Weights &weights,
              WeightsPlace place, Module &module)
      : model(model), drivers(drivers), module(module),
        context(module.getContext()), weights(weights), place(place) {}

  void write() {
    Record<nn_model> root;
    placeWeights(root);
    root->magic = NN_MODEL_MAGIC;
    root->architecture = getArchitecture(model.triple);
    root.link(&nn_model::name, text(model.name));
    root->preference =
        static_cast<uint32_t>(model.entries.front().schedule.getPreference());
    for (Model::Entry &entry : model.entries) {
      root->input_count += entry.inputCount;
      root->output_count += entry.outputCount;
      for (ScheduleOp plan : findPlans(entry.schedule))
        root->arena_bytes = std::max(root->arena_bytes, *plan.getArenaBytes());
    }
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
    root->entry_count = model.entries.size();

    // They point to each other through the table of entries.
    Type *type = join(withEntries(root, ConstantPointerNull::get(
                                            PointerType::get(context, 0))))
                     ->getType();
    for (size_t entry : seq(model.entries.size())) {
      roots.push_back(new GlobalVariable(
          module, type, true,
          entry ? GlobalValue::PrivateLinkage : GlobalValue::ExternalLinkage,
          nullptr, entry ? "" : model.getSymbol()));
      roots.back()->setAlignment(Align(alignof(nn_model)));
    }
    root = withEntries(
        root, table(seq(model.entries.size()), &TableWriter::makeEntry));
    for (auto [entry, variable] : enumerate(roots)) {
      root->entry = entry;
      variable->setInitializer(join(root));
    }
  }

private:
  static Record<nn_model> withEntries(Record<nn_model> root,
                                      Constant *entries) {
    root.link(&nn_model::entries, entries);
    return root;
  }
  Constant *join(Record<nn_model> root) {
    SmallVector<Constant *> members;
    root.appendTo(members, module);
    return ConstantStruct::getAnon(context, members, /*Packed=*/true);
  }

  void placeWeights(Record<nn_model> &root) {
    root->weight_bytes = weights.size;
    root->abi_version = model.getAbiVersion(place.file != nullptr);
    if (place.file) {
      root.link(&nn_model::weights_file, text(place.file->name));
      root->weights_checksum = place.file->checksum;
      return;
    }
    Constant *bytes = ConstantDataArray::getString(context, place.linkedBytes,
                                                   /*AddNull=*/false);
    auto *variable = new GlobalVariable(module, bytes->getType(), true,
                                        GlobalValue::PrivateLinkage, bytes);
    variable->setAlignment(
        Align(isMicrocontroller(model.triple) || model.triple.isWasm()
                  ? NN_ALIGNMENT
                  : Weights::kAlignment));
    if (model.triple.isOSBinFormatELF())
      variable->setSection(kWeightsSection);
    root.link(&nn_model::weights, variable);
  }

  Record<nn_entry> makeEntry(size_t number) {
    const Model::Entry &entry = model.entries[number];
    Record<nn_entry> record;
    record->first_input = entry.firstInput;
    record->input_count = entry.inputCount;
    record->first_output = entry.firstOutput;
    record->output_count = entry.outputCount;
    record->first_step = entry.firstStep;
    record->step_count = entry.stepCount;
    record.link(&nn_entry::name, text(entry.name));
    record.link(&nn_entry::model, roots[number]);
    record->flags = entry.schedule->hasAttr(kTimedAttr) ? NN_ENTRY_TIMED : 0;
    record->plan_count = entry.plans.size();
    record.link(&nn_entry::plans, table(entry.plans, &TableWriter::makeBlock));
    return record;
  }

  Record<nn_block> makeBlock(const Model::Block &block) {
    Record<nn_block> record;
    record->first_step = block.firstStep;
    record->step_count = block.stepCount;
    record->argument_count = block.arguments.size();
    record->yield_count = block.yields.size();
    record.link(&nn_block::arguments, numbers<uint32_t>(block.arguments));
    record.link(&nn_block::yields, numbers<uint32_t>(block.yields));
    return record;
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
      (this->*make)(item, extra...).appendTo(members, module);
    if (members.empty())
      return nullptr;
    return global(ConstantStruct::getAnon(context, members, /*Packed=*/true));
  }

  Record<nn_slot> makeSlot(const Model::Slot &slot) {
    Record<nn_slot> record;
    record->kind = slot.kind;
    record->flags = slot.flags;
    record->entry = slot.entry;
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
    record->tied_axis_count = slot.tiedAxes.size() / 3;
    record.link(&nn_slot::tied_axes, table(seq(record->tied_axis_count),
                                           &TableWriter::makeTie, slot));
    if (!slot.dimNames.empty())
      record.link(&nn_slot::dim_names, texts(slot.dimNames));
    return record;
  }

  Record<nn_tied_axis> makeTie(size_t number, const Model::Slot &slot) {
    Record<nn_tied_axis> record;
    record->axis = slot.tiedAxes[3 * number];
    record->input_slot = slot.tiedAxes[3 * number + 1];
    record->input_axis = slot.tiedAxes[3 * number + 2];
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
    record->kind = step.kind;
    record->flags = step.flags;
    record->block_count = step.blocks.size();
    record.link(&nn_step::blocks, table(step.blocks, &TableWriter::makeBlock));
    return record;
  }

  Record<nn_device> makeDevice(DeviceOp device) {
    SmallVector<StringRef> options;
    for (mlir::NamedAttribute option : device.getOptions())
      if (option.getName() != kPayloadOption)
        options.append({option.getName().getValue(),
                        cast<mlir::StringAttr>(option.getValue()).getValue()});
    Record<nn_device> record;
    record->flags = device->hasAttr(kOptionalAttr) ? NN_DEVICE_OPTIONAL : 0;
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
  const Weights &weights;
  WeightsPlace place;
  SmallVector<GlobalVariable *> roots;
  DenseMap<Constant *, GlobalVariable *> globals;
};
} // namespace

void nn::addTables(Model &model, DriverLinkage drivers, const Weights &weights,
                   WeightsPlace place, Module &module) {
  TableWriter(model, drivers, weights, place, module).write();
}
