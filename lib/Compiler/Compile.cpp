#include "nn/Compiler/Compile.h"

#include "Info.h"
#include "Progress.h"
#include "Survey.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "nn/Compiler/Registration.h"
#include "nn/Import/NNAPI.h"
#include "nn/Import/ONNX.h"
#include "nn/Import/TFLite.h"
#include "nn/Support/Diagnostics.h"
#include "nn/Support/Files.h"
#include "nn/Target/Emit.h"
#include "nn/Transforms/Claims.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace nn;

static InFlightDiagnostic fail(MLIRContext &context) {
  return emitError(UnknownLoc::get(&context));
}

static bool hasExtension(StringRef path, StringRef extension) {
  return llvm::sys::path::extension(path).equals_insensitive(extension);
}

constexpr int kMaxNesting = 1000;

/// MLIR's parser recurses at each bracket, and has no limit of its own.
static bool nestsTooDeeply(StringRef text) {
  if (isBytecode({text, ""}))
    return false;
  int depth = 0;
  for (size_t i = 0; i < text.size() && depth <= kMaxNesting; ++i) {
    if (text[i] == '"') {
      for (++i; i < text.size() && text[i] != '"'; ++i)
        i += text[i] == '\\';
    } else if (text.substr(i, 2) == "//") {
      i = std::min(text.find('\n', i), text.size());
    } else if (text.substr(i, 2) == "->") {
      ++i;
    } else {
      depth += StringRef("([{<").contains(text[i]);
      depth -= StringRef(")]}>").contains(text[i]);
    }
  }
  return depth > kMaxNesting;
}

static FailureOr<OwningOpRef<ModuleOp>> load(const CompileJob &job,
                                             MLIRContext &context) {
  ImportOptions options;
  options.signature = job.signature;
  options.reviewCustomOps = [&](auto customOps) {
    reportUnclaimedOps(customOps, job.partition.devices);
  };
  if (llvm::Error error = options.addInputs(job.inputShapes, job.inputValues))
    return fail(context) << toString(std::move(error));
  auto file = llvm::MemoryBuffer::getFile(job.model);
  if (!file)
    return fail(context) << "cannot read the model: "
                         << file.getError().message();

  OwningOpRef<ModuleOp> module;
  if (hasExtension(job.model, ".onnx")) {
    module = importONNX(**file, &context, options);
  } else if (hasExtension(job.model, ".nnapi")) {
    module = importNNAPI(**file, &context, options);
  } else if (!hasExtension(job.model, ".mlir")) {
    module = importTFLite(**file, &context, options);
  } else if (!job.inputShapes.empty()) {
    return fail(context) << "--input-shape does not apply to .mlir, whose "
                            "function states its shapes";
  } else if (!job.inputValues.empty()) {
    return fail(context) << "--input-value does not apply to .mlir; write the "
                            "constant into its function";
  } else if (!job.signature.empty()) {
    return fail(context) << "--signature does not apply to .mlir, which has "
                            "one function";
  } else {
    StringRef text = (*file)->getBuffer();
    text.consume_front("\xEF\xBB\xBF");
    if (nestsTooDeeply(text))
      return fail(context) << "its brackets nest more than " << kMaxNesting
                           << " deep";
    module = parseSourceString<ModuleOp>(text, &context, job.model);
  }
  if (!module)
    return failure();
  return module;
}

/// For files that may not exist yet.
static SmallString<128> normalize(StringRef path) {
  SmallString<128> absolute(path);
  if (llvm::sys::fs::make_absolute(absolute))
    return path;
  llvm::sys::path::remove_dots(absolute, /*remove_dot_dot=*/true);
  return absolute;
}

static LogicalResult checkDestinations(const CompileJob &job,
                                       MLIRContext &context) {
  for (const std::string &path : {job.output, job.header}) {
    if (llvm::sys::fs::is_directory(path))
      return fail(context) << "cannot write '" << path << "': it is a folder";
    if (llvm::sys::fs::equivalent(path, job.model) ||
        llvm::sys::fs::equivalent(path, job.partition.devices))
      return fail(context) << "cannot write '" << path << "': it is an input";
  }
  if (normalize(job.header) == normalize(job.output))
    return fail(context) << "-o and --header are both '" << job.output << "'";
  return success();
}

static LogicalResult save(ArrayRef<OutputFile> files, MLIRContext &context) {
  if (llvm::Error error = writeFiles(files))
    return fail(context) << "cannot write " << toString(std::move(error));
  return success();
}

static LogicalResult writeOutputs(const CompileJob &job, ModuleOp module) {
  std::string weightsPath = job.output + ".weights";
  WeightsFile weights{llvm::sys::path::filename(weightsPath).str(),
                      job.separatesWeights, std::nullopt};
  SmallVector<OutputFile> files;
  auto add = [&](StringRef path, auto emit, auto... extra) {
    llvm::raw_string_ostream os(files.emplace_back(OutputFile{path, ""}).bytes);
    return emit(module, job.name, os, extra...);
  };
  if (failed(
          add(job.output,
              hasExtension(job.output, ".so") ? emitSharedLibrary : emitObject,
              &weights)) ||
      (!job.header.empty() && failed(add(job.header, emitHeader))))
    return failure();
  if (weights.bytes) {
    if (!job.separatesWeights)
      emitRemark(module.getLoc())
          << "the weights pass 2 GB, so they go into '" << weightsPath << "'";
    files.push_back({weightsPath, std::move(*weights.bytes)});
  }
  return save(files, *module.getContext());
}

LogicalResult nn::compile(const CompileJob &job) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  DiagnosticPrinter printer(&context, job.model);
  // It would break into what these print.
  Progress progress(context, !job.printsInfo && !job.partition.explain &&
                                 job.partition.explainFormat.empty());
  if (!job.printsInfo && failed(checkDestinations(job, context)))
    return failure();
  FailureOr<OwningOpRef<ModuleOp>> module = OwningOpRef<ModuleOp>();
  if (!job.isSurvey || !job.model.empty())
    module = load(job, context);
  if (failed(module))
    return failure();
  if (job.isSurvey) {
    FailureOr<std::string> answer =
        survey(job.partition.devices, **module, context);
    return failed(answer) ? failure() : save({{job.output, *answer}}, context);
  }
  if (job.printsInfo)
    return printInfo(**module, llvm::outs());

  PassManager pm(&context, ModuleOp::getOperationName());
  buildPipeline(pm, job.partition, job.target);
  progress.follow(pm);
  if (failed(pm.run(**module)))
    return failure();
  progress.setStage("machine code");
  return writeOutputs(job, **module);
}
