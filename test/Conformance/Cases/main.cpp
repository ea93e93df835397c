// Writes nn-check-driver's cases: for each op that a device claims, small
// models of that op alone. This is a program of its own, since it needs MLIR.
//
// 1. Each rule, op and type has candidates, which all go into one module.
// 2. That is simplified, so that ops have the form in which drivers get them.
// 3. The rules and the driver say which candidates the device takes.
// 4. Of those, enough are kept to have each value of each parameter.

#include "Candidates.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "nn/Compiler/Pipeline.h"
#include "nn/Compiler/Registration.h"
#include "nn/Devices/Capabilities.h"
#include "nn/Dialect/IR/Entries.h"
#include "nn/Dialect/IR/Schedule.h"
#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/Quantization.h"
#include "nn/Support/DataTypes.h"
#include "nn/Support/Diagnostics.h"
#include "nn/Support/Files.h"
#include "nn/Support/Tool.h"
#include "nn/Transforms/AskDrivers.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"

#include <sstream>

using namespace mlir;
using namespace nn;
using namespace nn::conformance;
namespace cl = llvm::cl;

static cl::opt<std::string> devicesPath(cl::Positional, cl::Required);
static cl::opt<std::string> folder("o", cl::Required);
static cl::list<std::string> drivers("driver"), onlyOps("op"),
    onlyTypes("type");

static Type getElement(StringRef name, MLIRContext *context) {
  std::string text = name == "bool"               ? "i1"
                     : name == "complex64"        ? "complex<f32>"
                     : name.consume_front("uint") ? "ui" + name.str()
                     : name.consume_front("int")
                         ? "i" + name.str()
                         : "f" + name.take_back(2).str();
  return parseType(text, context);
}

static bool allows(ArrayRef<std::string> list, StringRef name) {
  return list.empty() || llvm::is_contained(list, name);
}

static std::string describeTensor(Value tensor) {
  std::string text = getConstantElements(tensor) ? "constant " : "";
  if (std::optional<Quantization> type = Quantization::of(tensor))
    text += type->axis ? "per-channel " : "quantised ";
  return text + getDataType(elementTypeOf(tensor)).name.str() +
         formatList(dimsOf(tensor));
}

/// As it is printed, but with each operand's type in the place of its name.
static std::string describeOp(Operation *op) {
  std::string printed, text;
  llvm::raw_string_ostream os(printed);
  op->print(os, OpPrintingFlags().useLocalScope());
  StringRef rest = StringRef(printed).split(" = ").second.split(" : ").first;
  for (Value operand : op->getOperands()) {
    auto [before, after] = rest.split('%');
    text += before.str() + describeTensor(operand);
    rest = after.drop_while([](char c) { return c != ',' && c != ' '; });
  }
  text += rest.str() + " -> " + describeTensor(op->getResult(0));
  SmallVector<StringRef> words;
  llvm::SplitString(text, words);
  return llvm::join(words, " ");
}

namespace {
/// The candidates of one op on one device, by rule and type.
struct Group {
  const Device &device;
  StringRef op;
  std::vector<std::vector<Candidate>> lists = {};
};
} // namespace

static std::optional<Group> propose(const Device &device, StringRef op,
                                    ModuleOp module) {
  std::optional<Group> group;
  Recipe recipe = findRecipe(op);
  for (const OpRule &rule : device.ops) {
    if (rule.name != op &&
        (rule.name != "*" || !device.backend->checkOpName(op).empty()))
      continue;
    if (!group)
      group.emplace(device, op);
    for (const std::string &type : llvm::make_first_range(device.performance))
      if (recipe && allows(rule.types, type) && allows(onlyTypes, type))
        group->lists.push_back(proposeCases(
            {rule, op, getElement(type, module.getContext())}, recipe, module));
  }
  return group;
}

/// Null if simplifying has left something else than one op of that name.
static Operation *findOnlyOp(func::FuncOp function, StringRef name) {
  auto ops = llvm::make_filter_range(function.front(), isPlaced);
  return llvm::hasSingleElement(ops) &&
                 ops.begin()->getName().getStringRef() == name
             ? &*ops.begin()
             : nullptr;
}

static std::string printAlone(func::FuncOp function) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(function.getLoc());
  func::FuncOp copy = function.clone();
  copy.setName(kModelFunction);
  copy->removeAttr(kEntryAttr);
  module->push_back(copy);
  std::string text;
  llvm::raw_string_ostream os(text);
  module->print(os);
  return text;
}

static Sweep select(Group &group, std::map<std::string, std::string> &files) {
  Sweep sweep{group.device.name, group.op.str(), "no case fits the rules", {}};
  if (!findRecipe(group.op))
    sweep.whyEmpty = "there are no cases of this op";
  for (std::vector<Candidate> &list : group.lists) {
    std::erase_if(list, [&](const Candidate &candidate) {
      Operation *op = findOnlyOp(candidate.function, group.op);
      std::string refusal = op ? findRefusal(group.device, op) : "";
      if (!refusal.empty())
        sweep.whyEmpty = "the device " + refusal;
      return !op || !refusal.empty();
    });
    dropRepeats(list);
    for (Candidate &candidate : list) {
      std::string path =
          folder + "/case" + std::to_string(files.size()) + ".mlir";
      files[path] = printAlone(candidate.function);
      sweep.cases.push_back(
          {path, describeOp(findOnlyOp(candidate.function, group.op)),
           candidate.inputs});
    }
  }
  return sweep;
}

static LogicalResult checkFilters(ArrayRef<StringRef> ops, Location loc) {
  for (const std::string &op : onlyOps)
    if (!llvm::is_contained(ops, op))
      return emitError(loc)
             << "--op needs a name such as nn.conv2d, not '" << op << "'";
  for (const std::string &type : onlyTypes)
    if (std::ranges::count(getAllDataTypes(), StringRef(type),
                           &DataType::name) == 0)
      return emitError(loc)
             << "--type needs a name such as float32, not '" << type << "'";
  return success();
}

static LogicalResult writeCases(MLIRContext &context) {
  Location loc = UnknownLoc::get(&context);
  SmallVector<StringRef> ops;
  for (RegisteredOperationName op :
       context.getRegisteredOperationsByDialect("nn"))
    if (op.hasInterface<GraphOp>())
      ops.push_back(op.getStringRef());
  llvm::sort(ops);
  FailureOr<Machine> machine = readDeviceFile(devicesPath, &context);
  if (failed(machine) || failed(checkFilters(ops, loc)))
    return failure();

  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  std::vector<Group> groups;
  for (const Device &device : machine->devices)
    for (StringRef op : ops)
      if (allows(onlyOps, op))
        if (std::optional<Group> group = propose(device, op, *module))
          groups.push_back(std::move(*group));
  PassManager pm(&context, ModuleOp::getOperationName());
  buildSimplifyPipeline(pm);
  if (!module->getBody()->empty() && failed(pm.run(*module)))
    return failure();

  // The compiler can do without an answer, but a driver must give one.
  bool hasWarned = false;
  ScopedDiagnosticHandler watcher(&context, [&](Diagnostic &) {
    hasWarned = true;
    return failure();
  });
  if (failed(askDrivers(drivers, machine->devices, *module)) || hasWarned)
    return failure();

  std::map<std::string, std::string> files;
  std::vector<Sweep> sweeps;
  sweeps.reserve(groups.size());
  for (Group &group : groups)
    sweeps.push_back(select(group, files));
  std::ostringstream list;
  transfer(list, sweeps);
  files[folder + "/" + kSweepListFile] = list.str();
  for (const auto &[path, text] : files)
    if (llvm::Error error = writeFiles({{path, text}}, {}))
      return emitError(loc) << "cannot write " << toString(std::move(error));
  return success();
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  setUpTool("nn-driver-cases");
  cl::ParseCommandLineOptions(argc, argv, "nn-check-driver starts this\n");
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry);
  context.loadDialect<NNDialect, func::FuncDialect, quant::QuantDialect>();
  DiagnosticPrinter printer(&context, devicesPath);
  return failed(writeCases(context));
}
