#include "nn/Compiler/Compile.h"
#include "nn/Support/Tool.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"

#include <csignal>

using namespace llvm;

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  nn::setUpTool("nn-compile");
  // A limit on file sizes is then a failed write, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  cl::OptionCategory options("Options");
  cl::cat ours(options);
  using Text = cl::opt<std::string>;
  nn::PartitionOptions defaults;
  cl::list<std::string> models(
      cl::Positional, ours,
      cl::desc("[ENTRY=]MODEL.tflite|.onnx|.pt2|.nnapi|.mlir..."));
  Text output("o", ours, cl::value_desc("OUT.o|OUT.so"),
              cl::desc("The object to write, or the library if it ends in .so, "
                       ".dll or .dylib"));
  Text header("header", ours, cl::value_desc("OUT.h"),
              cl::desc("The C header to write"));
  Text report(
      "report", ours, cl::value_desc("OUT.html"),
      cl::desc("The page to write that explains the plan and the memory"));
  cl::opt<bool> separateWeights(
      "separate-weights", ours,
      cl::desc("Write the weights to OUT.o.weights or OUT.so.weights"));
  cl::opt<bool> info(
      "info", ours, cl::desc("Only print the model's inputs, outputs and ops"));
  Text name("name", ours, cl::init("model"), cl::value_desc("SYMBOL"),
            cl::desc("The prefix of the model's symbols"));
  Text devices("devices", ours, cl::value_desc("FILE"),
               cl::desc("The target machine's devices, as JSON"));
  cl::list<std::string> drivers(
      "driver", ours, cl::value_desc("NAME=FILE"),
      cl::desc("Ask the driver in this shared library which ops it takes"));
  Text policy("policy", ours, cl::init(defaults.policy),
              cl::value_desc("cost|per-op"),
              cl::desc("How ops are placed on devices"));
  Text preference("preference", ours, cl::init(defaults.preference),
                  cl::value_desc("fast|sustained|low-power"),
                  cl::desc("What the placement aims for"));
  Text target("target", ours, cl::value_desc("TRIPLE"),
              cl::desc("The target, if it is not this machine"));
  Text cpu("cpu", ours, cl::value_desc("native|NAME"),
           cl::desc("Compile for one CPU, not for all of the target's"));
  Text precision("precision", ours, cl::init(nn::CPUOptions().precision),
                 cl::value_desc("float32|bfloat16|float16"),
                 cl::desc("What products may round their factors to"));
  cl::list<std::string> inputShapes(
      "input-shape", ours, cl::value_desc("NAME=?x224x224x3"),
      cl::desc("Compile for this shape of an input"));
  cl::list<std::string> inputValues("input-value", ours,
                                    cl::value_desc("NAME=16000"),
                                    cl::desc("Make an input this constant"));
  Text signature("signature", ours, cl::value_desc("KEY"),
                 cl::desc("The one signature to compile"));
  cl::list<std::string> states(
      "state", ours, cl::value_desc("INPUT=OUTPUT"),
      cl::desc("Keep an output as the input's next value; * is any text"));
  cl::list<std::string> dropped("drop-output", ours, cl::value_desc("NAME"),
                                cl::desc("Leave this output out"));
  cl::list<std::string> lastPositions(
      "last-position", ours, cl::value_desc("NAME"),
      cl::desc("Compute only the last position of this output"));
  cl::opt<bool> explain("explain", ours,
                        cl::desc("Print where each op runs, and why"));
  Text explainFormat("explain-format", ours, cl::value_desc("text|json|dot"),
                     cl::desc("Print that in this format"));
  cl::list<std::string> pins("pin", ours, cl::value_desc("NODE=DEVICE"),
                             cl::desc("Run a node on this device"));
  cl::list<std::string> keptOff("keep-off", ours, cl::value_desc("NODE=DEVICE"),
                                cl::desc("Run a node anywhere else"));
  cl::list<std::string> only(
      "use-device", ours, cl::value_desc("NAME"),
      cl::desc("Use only the devices so named, of which one may be cpu"));
  cl::opt<unsigned> maxPlans(
      "max-plans", ours, cl::init(defaults.maxPlans), cl::value_desc("1..8"),
      cl::desc("The most plans to hold for the devices that may be present"));
  cl::opt<bool> queryDevices(
      "query-devices", ours, cl::Hidden,
      cl::desc("Describe the devices to libneuralnetworks.so"));
  cl::opt<nn::KeptTensors> kept(
      "keep-tensors", ours, cl::ValueOptional,
      cl::desc("Make every node's results outputs"),
      cl::values(
          clEnumValN(nn::KeptTensors::Outputs, "", "For nn-run --dump-dir"),
          clEnumValN(nn::KeptTensors::OutputsAndInputs, "fed",
                     "And the quantised ones inputs of the later nodes")));
  cl::opt<bool> printProgress("print-progress", ours, cl::Hidden,
                              cl::desc("Tell nn_mlir.compile how far it is"));
  Text inputList("list-inputs", ours, cl::Hidden,
                 cl::desc("Tell nn-run which files were read"));
  cl::HideUnrelatedOptions(options);
  cl::ParseCommandLineOptions(argc, argv, "Compiles a model ahead of time\n");
  if (models.empty() && !queryDevices) {
    errs() << "nn-compile: error: no model is named; see --help\n";
    return 1;
  }
  if (!report.empty() && (info || (output.empty() && !header.empty()))) {
    errs() << "nn-compile: error: --report goes alone, or with -o\n";
    return 1;
  }
  if ((output.empty() && report.empty()) != info) {
    errs() << "nn-compile: error: give either -o OUT.o, -o OUT.so, --report or "
              "--info\n";
    return 1;
  }

  return mlir::failed(nn::compile(
      {.models = models,
       .output = output,
       .header = header,
       .report = report,
       .name = name,
       .inputShapes = inputShapes,
       .inputValues = inputValues,
       .signature = signature,
       .ports = {{to_vector(dropped), to_vector(lastPositions)},
                 {to_vector(states)}},
       .partition = {devices, policy, preference, explain, explainFormat,
                     to_vector(pins), to_vector(keptOff), to_vector(only),
                     maxPlans, to_vector(drivers)},
       .target = {target, cpu, precision, /*movesWeights=*/true},
       .queriesDevices = queryDevices,
       .separatesWeights = separateWeights,
       .printsInfo = info,
       .kept = kept,
       .printsProgress = printProgress,
       .inputList = inputList}));
}
