#include "nn/Compiler/Compile.h"

#include "DeviceQuery.h"
#include "FileFormat.h"
#include "Info.h"
#include "Load.h"
#include "Progress.h"
#include "Report.h"

#include "mlir/Pass/PassManager.h"
#include "nn/Compiler/Registration.h"
#include "nn/Runtime/weights_file.h"
#include "nn/Support/Diagnostics.h"
#include "nn/Support/Files.h"
#include "nn/Target/Emit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace nn;

static InFlightDiagnostic fail(MLIRContext &context) {
  return emitError(UnknownLoc::get(&context));
}

static LogicalResult report(llvm::Error error, MLIRContext &context) {
  if (error)
    return fail(context) << "cannot write " << toString(std::move(error));
  return success();
}

/// Writing checks them too, but only after all the work.
static LogicalResult checkOutputs(const CompileJob &job,
                                  const InputFiles &inputs,
                                  MLIRContext &context) {
  if (job.printsInfo)
    return success();
  std::string weights = job.output + ".weights";
  SmallVector<StringRef> paths{job.output};
  if (!job.header.empty())
    paths.push_back(job.header);
  if (!job.report.empty())
    paths.push_back(job.report);
  if (job.separatesWeights)
    paths.push_back(weights);
  return report(checkDestinations(paths, inputs), context);
}

static std::string getPendingPath(StringRef weightsPath, uint64_t checksum) {
  std::string path = weightsPath.str();
  llvm::raw_string_ostream(path) << llvm::format(
      NN_PENDING_WEIGHTS_SUFFIX, static_cast<unsigned long long>(checksum));
  return path;
}

/// Those of compiles that were killed, which no model needs any more.
static void removePendingWeights(StringRef weightsPath,
                                 const InputFiles &inputs) {
  namespace path = llvm::sys::path;
  SmallString<128> folder = path::parent_path(weightsPath);
  path::append(folder, ".");
  std::error_code error;
  for (llvm::sys::fs::directory_iterator file(folder, error), end;
       file != end && !error; file.increment(error)) {
    StringRef name = path::filename(file->path());
    uint64_t checksum = 0;
    if (!name.rsplit('.').second.getAsInteger(16, checksum) &&
        name == getPendingPath(path::filename(weightsPath), checksum) &&
        !errorToBool(checkDestinations({file->path()}, inputs)))
      std::remove(file->path().c_str());
  }
}

/// In the order that nn/Runtime/weights_file.h gives.
static llvm::Error writeWithWeights(SmallVectorImpl<OutputFile> &files,
                                    StringRef path, WeightsOutput &weights,
                                    const InputFiles &inputs) {
  auto paths = llvm::map_to_vector(
      files, [](const OutputFile &file) { return file.path; });
  paths.push_back(path);
  if (llvm::Error error = checkDestinations(paths, inputs))
    return error;
  std::string pending = getPendingPath(path, weights.checksum);
  files.push_back({pending, std::move(weights.bytes)});
  if (llvm::Error error = writeFiles(files, inputs))
    return error;
  if (std::error_code error = llvm::sys::fs::rename(pending, path))
    return llvm::createFileError(path, error);
  removePendingWeights(path, inputs);
  return llvm::Error::success();
}

static LogicalResult writeOutputs(const CompileJob &job,
                                  const InputFiles &inputs, ModuleOp module,
                                  std::string page) {
  if (job.output.empty())
    return report(writeFiles({{job.report, page}}, inputs),
                  *module.getContext());
  std::string weightsPath = job.output + ".weights";
  WeightsOutput weights{llvm::sys::path::filename(weightsPath).str(),
                        job.separatesWeights};
  SmallVector<OutputFile> files;
  auto add = [&](StringRef path, auto emit, auto... extra) {
    llvm::raw_string_ostream os(files.emplace_back(OutputFile{path, ""}).bytes);
    return emit(module, job.name, os, extra...);
  };
  if (failed(namesSharedLibrary(job.output)
                 ? add(job.output, emitSharedLibrary, &weights,
                       llvm::sys::path::filename(job.output))
                 : add(job.output, emitObject, &weights)) ||
      (!job.header.empty() && failed(add(job.header, emitHeader))))
    return failure();
  if (!weights.isSeparate)
    files.front().tail = std::move(weights.bytes);
  if (!job.report.empty())
    files.push_back({job.report, std::move(page)});
  if (!job.inputList.empty())
    files.push_back({job.inputList,
                     llvm::join(inputs.getPaths(), StringRef("\0", 1)) + '\0'});
  if (weights.isSeparate && !job.separatesWeights)
    emitRemark(module.getLoc())
        << "the weights exceed 2 GB, so they go into '" << weightsPath << "'";
  return report(weights.isSeparate
                    ? writeWithWeights(files, weightsPath, weights, inputs)
                    : writeFiles(files, inputs),
                *module.getContext());
}

LogicalResult nn::compile(const CompileJob &job) {
  InputFiles inputs;
  auto sources = llvm::map_to_vector(job.models, Source::parse);
  for (const Source &source : sources)
    inputs.add(source.path);
  inputs.add(job.partition.devices);
  for (StringRef driver : job.partition.drivers)
    inputs.add(driver.split('=').second);
  DialectRegistry registry;
  inputs.track(registry);
  registerDialects(registry);
  MLIRContext context(registry);
  DiagnosticPrinter printer(&context,
                            sources.empty() ? "" : sources.front().path);
  using Display = Progress::Display;
  // It would break into what these print.
  bool prints = job.printsInfo || job.partition.explain ||
                !job.partition.explainFormat.empty();
  Progress progress(context, job.printsProgress ? Display::Lines
                             : prints           ? Display::None
                                                : Display::Terminal);
  if (failed(checkOutputs(job, inputs, context)))
    return failure();
  FailureOr<OwningOpRef<ModuleOp>> module = OwningOpRef<ModuleOp>();
  if (!job.queriesDevices || !sources.empty())
    module = load(sources, job, context);
  // The model may have named more files.
  if (failed(module) || failed(checkOutputs(job, inputs, context)))
    return failure();
  if (job.queriesDevices) {
    FailureOr<std::string> answer =
        queryDevices(job.partition, **module, context);
    return failed(answer)
               ? failure()
               : report(writeFiles({{job.output, *answer}}, inputs), context);
  }
  if (job.printsInfo)
    return printInfo(**module, job.ports, llvm::outs());

  PassManager pm(&context, ModuleOp::getOperationName());
  buildPipeline(pm, job.partition, job.target, job.ports);
  progress.follow(pm);
  Report page;
  if (!job.report.empty())
    page.follow(pm, **module);
  if (failed(pm.run(**module)))
    return failure();
  progress.setStage("machine code");
  return writeOutputs(job, inputs, **module,
                      job.report.empty()
                          ? ""
                          : page.write(**module, llvm::sys::path::filename(
                                                     sources.front().path)));
}
