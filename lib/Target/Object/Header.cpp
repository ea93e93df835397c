#include "Model.h"

#include "nn/CodeGen/CPU/Triples.h"
#include "nn/Dialect/Utils/Quantization.h"
#include "nn/Support/DataTypes.h"
#include "nn/Target/Emit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace nn;
using llvm::formatv;

/// Names are the model author's text, so they appear only in string literals.
static std::string quote(StringRef text) {
  std::string literal = "\"";
  for (unsigned char c : text) {
    // A question mark could begin a trigraph.
    if (c == '"' || c == '\\' || c == '?')
      literal += {'\\', static_cast<char>(c)};
    else if (llvm::isPrint(c))
      literal += static_cast<char>(c);
    else
      literal += formatv("\\{0}{1}{2}", c >> 6, (c >> 3) & 7, c & 7).str();
  }
  return literal + "\"";
}

namespace {
/// One input or output, as the header spells it.
struct Port {
  Port(StringRef prefix, const Model::Slot &slot)
      : slot(slot), isInput(slot.kind == NN_SLOT_INPUT),
        direction(isInput ? "input" : "output"),
        parameter(formatv("{0}_{1}", direction, slot.index)),
        macro(StringRef(prefix.str() + "_" + parameter).upper()),
        type(getDataType(elementTypeOf(slot.value))) {}

  bool isDynamic() const { return !typeOf(slot.value).hasStaticShape(); }

  void printDescription(raw_ostream &os) const {
    ArrayRef<int64_t> shape = shapeOf(slot.value);
    os << formatv("\n/* {0}: {1} {2} */\n", parameter, type.name,
                  formatList(shape));
    define(os, "NAME", quote(slot.name));
    define(os, "SIGNATURE_NAME", quote(slot.signatureName));
    define(os, "DTYPE", "NN_" + type.name.upper());
    define(os, "RANK", shape.size());
    auto sizes = llvm::map_to_vector(shape, [](int64_t size) {
      return ShapedType::isDynamic(size) ? "NN_DYNAMIC" : std::to_string(size);
    });
    if (!shape.empty())
      define(os, "SHAPE", "{" + llvm::join(sizes, ", ") + "}");
    if (!slot.dimNames.empty())
      define(os, "DIM_NAMES",
             "{" + llvm::join(llvm::map_range(slot.dimNames, quote), ", ") +
                 "}");
    if (!isDynamic()) {
      define(os, "ELEMENTS", countElements(shape));
      define(os, "BYTES", getByteSize(slot.value.getType()));
    }
    if (std::optional<Quantization> stored = Quantization::of(slot.value)) {
      os << "/* real = SCALE * (stored - ZERO_POINT) */\n";
      define(os, "SCALE", llvm::format("%#.9gf", stored->getScale()));
      define(os, "ZERO_POINT", formatv("({0})", stored->getZeroPoint()));
    }
  }

  void printParameters(raw_ostream &os) const {
    os << formatv(",\n    {0}{1} *{2}", isInput ? "const " : "", type.cName,
                  parameter);
    if (isDynamic() && isInput)
      os << formatv(", const int64_t {0}_dims[{1}]", parameter,
                    rankOf(slot.value));
    else if (isDynamic())
      os << formatv(", size_t {0}_capacity", parameter);
  }

  void printBinding(raw_ostream &os) const {
    constexpr StringLiteral call =
        "  if (status == NN_OK)\n    status = nn_execution_set_";
    std::string bytes =
        isDynamic() ? parameter + "_capacity" : macro + "_BYTES";
    if (isDynamic() && isInput) {
      os << call
         << formatv("input_shape(execution, {0}, {1}_dims, {2}_RANK);\n",
                    slot.index, parameter, macro);
      bytes = formatv("nn_dtype_bytes({0}_DTYPE)", macro);
      for (int64_t axis = 0; axis < rankOf(slot.value); ++axis)
        bytes += formatv(" * (size_t){0}_dims[{1}]", parameter, axis);
    }
    os << call
       << formatv("{0}(execution, {1}, {2}, {3});\n", direction, slot.index,
                  parameter, bytes);
  }

  template <typename T>
  void define(raw_ostream &os, StringRef suffix, const T &value) const {
    os << "#define " << macro << "_" << suffix << " " << value << "\n";
  }

  const Model::Slot &slot;
  bool isInput;
  std::string direction, parameter, macro;
  const DataType &type;
};
} // namespace

static void printRunFunction(StringRef prefix, bool setsEntry,
                             ArrayRef<Port> ports, raw_ostream &os) {
  os << "\n/* Binds the buffers and runs the model once.";
  if (llvm::any_of(ports, [](const Port &port) {
        return port.isDynamic() && !port.isInput;
      }))
    os << " A capacity is in bytes. After NN_OK or\n * NN_OUTPUT_TOO_SMALL, "
          "nn_execution_describe_output gives shapes and sizes.";
  os << " */\nstatic inline nn_status " << prefix
     << "_run(\n    nn_execution *execution";
  for (const Port &port : ports)
    port.printParameters(os);
  os << ") {\n  nn_status status = "
     << (setsEntry
             ? "nn_execution_set_entry(execution, " + prefix.upper() + "_ENTRY)"
             : "NN_OK")
     << ";\n";
  for (const Port &port : ports)
    port.printBinding(os);
  os << "  return status == NN_OK ? nn_execution_run(execution) : status;\n}\n";
}

static void printEntry(const Model &model, const Model::Entry &entry,
                       StringRef prefix, raw_ostream &os) {
  os << formatv("\n#define {0}_ENTRY {1}\n#define {0}_INPUT_COUNT {2}\n#define "
                "{0}_OUTPUT_COUNT {3}\n",
                prefix.upper(), quote(entry.name), entry.inputCount,
                entry.outputCount);
  ArrayRef<Model::Slot> all = model.slots;
  std::vector<Port> ports;
  for (auto slots : {all.slice(entry.firstInput, entry.inputCount),
                     all.slice(entry.firstOutput, entry.outputCount)})
    for (const Model::Slot &slot : slots)
      ports.emplace_back(prefix, slot).printDescription(os);
  printRunFunction(prefix, model.entries.size() > 1, ports, os);
}

/// A C identifier that no other entry has.
static std::string namePrefix(const Model &model, const Model::Entry &entry,
                              llvm::StringSet<> &taken) {
  std::string prefix = model.name + "_" + entry.name.str();
  std::ranges::replace_if(prefix, std::not_fn(llvm::isAlnum), '_');
  while (!taken.insert(StringRef(prefix).upper()).second)
    prefix += '_';
  return prefix;
}

/// It counts what the runtime's core allocates. Dynamic sizes have no bound.
static void printArenaBytes(Model &model, raw_ostream &os) {
  auto padded = [](int64_t bytes) { return bytes + 2 * NN_ALIGNMENT; };
  int64_t tensors = 0, between = 0, scratch = 0, checked = 0, operands = 0,
          constants = 0;
  for (const Model::Slot &slot : model.slots) {
    if (!typeOf(slot.value).hasStaticShape())
      return;
    tensors += sizeof(int64_t) * 2 * rankOf(slot.value);
    if (slot.kind == NN_SLOT_STATE_IN || slot.kind == NN_SLOT_STATE_OUT ||
        (slot.flags & NN_SLOT_OWN_MEMORY))
      tensors += padded(getByteSize(slot.value.getType()));
  }
  for (Model::Entry &entry : model.entries)
    for (ScheduleOp plan : findPlans(entry.schedule))
      between = std::max<int64_t>(between, *plan.getArenaBytes());
  for (Model::Step &step : model.steps) {
    operands += std::ssize(step.inputs) + std::ssize(step.outputs);
    for (cpu::ExportOp code : step.code) {
      scratch = std::max<int64_t>(scratch, code.getScratchBytes());
      constants += std::ssize(code.getConstants());
    }
    if (step.device == NN_CPU_DEVICE)
      continue;
    // The device's own form of the step, and a result check's copy.
    step.region.walk([&](ConstantOp) { ++constants; });
    for (uint32_t slot : step.outputs)
      checked = std::max(
          checked, padded(getByteSize(model.slots[slot].value.getType())));
  }
  os << formatv(
      "\n/* What an execution needs of the memory that nn_set_arena is given. "
      "*/\n#define {0}_ARENA_BYTES NN_ARENA_BYTES({1}, {2}, {3}, {4}, {5})\n",
      StringRef(model.name).upper(),
      tensors + padded(between) + padded(scratch) + checked, model.slots.size(),
      model.steps.size(), operands, constants);
}

LogicalResult nn::emitHeader(ModuleOp module, StringRef name, raw_ostream &os) {
  FailureOr<Model> model = Model::read(module, name);
  if (failed(model))
    return failure();
  os << formatv(
      R"(/* Generated by nn-mlir. Link with the model's object and libnnrt.a.
 *
 *   nn_execution *execution;
 *   nn_execution_for_model(&{0}_model, &execution);
 *   {0}_run(execution, inputs..., outputs...);
 *   nn_execution_free(execution);
 */
#ifndef {1}_MODEL_H
#define {1}_MODEL_H

#include "nn/Runtime/{3}.h"

#ifdef __cplusplus
extern "C" {{
#endif

extern const nn_model {0}_model;

/* Tensors that an execution keeps between runs: see nn_execution_reset_state. */
#define {1}_STATE_COUNT {2}
)",
      name, name.upper(), model->stateCount,
      isMicrocontroller(model->triple) ? "arena" : "runtime");
  if (isMicrocontroller(model->triple))
    printArenaBytes(*model, os);
  printEntry(*model, model->entries.front(), name, os);
  llvm::StringSet<> taken;
  if (model->entries.size() > 1)
    for (const Model::Entry &entry : model->entries)
      printEntry(*model, entry, namePrefix(*model, entry, taken), os);
  os << "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n";
  return success();
}
