#include "nn/Compiler/Compile.h"

#include "Survey.h"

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

LogicalResult nn::compile(const CompileJob &job) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  DiagnosticPrinter printer(&context, job.model);
  if (failed(checkDestinations(job, context)))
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

  PassManager pm(&context, ModuleOp::getOperationName());
  buildPipeline(pm, job.partition, job.target);
  if (failed(pm.run(**module)))
    return failure();

  SmallVector<OutputFile> files;
  auto add = [&](StringRef path, auto emit) {
    llvm::raw_string_ostream os(files.emplace_back(OutputFile{path, ""}).bytes);
    return emit(**module, job.name, os);
  };
  if (failed(add(job.output, hasExtension(job.output, ".so") ? emitSharedLibrary
                                                             : emitObject)) ||
      (!job.header.empty() && failed(add(job.header, emitHeader))))
    return failure();
  return save(files, context);
}
