#include "Load.h"

#include "FileFormat.h"
#include "PyTorch.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "nn/Devices/Capabilities.h"
#include "nn/Dialect/IR/Entries.h"
#include "nn/Dialect/IR/State.h"
#include "nn/Import/NNAPI.h"
#include "nn/Import/ONNX.h"
#include "nn/Import/TFLite.h"
#include "nn/Support/Diagnostics.h"
#include "nn/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace nn;

using OwnedModule = OwningOpRef<ModuleOp>;

Source Source::parse(const std::string &text) {
  auto [entry, path] = StringRef(text).split('=');
  bool isName = !entry.empty() && llvm::all_of(entry, [](char c) {
    return llvm::isAlnum(c) || c == '_';
  });
  if (!isName || path.empty() || llvm::sys::fs::exists(text))
    return {"", text};
  return {entry.str(), path.str()};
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

static FailureOr<OwnedModule> parseIR(llvm::MemoryBufferRef file,
                                      MLIRContext &context,
                                      const ImportOptions &options) {
  auto fail = [&] { return emitError(UnknownLoc::get(&context)); };
  if (!options.inputShapes.empty() && !options.usedNames)
    return fail() << "--input-shape does not apply to .mlir, whose function "
                     "states its shapes";
  if (!options.inputValues.empty() && !options.usedNames)
    return fail() << "--input-value does not apply to .mlir; write the "
                     "constant into its function";
  if (options.kept != KeptTensors::None)
    return fail() << "--keep-tensors does not apply to .mlir; return the "
                     "tensors from its function";
  if (!options.signature.empty())
    return fail()
           << "--signature does not apply to .mlir, which has one function";
  StringRef text = file.getBuffer();
  text.consume_front("\xEF\xBB\xBF");
  if (nestsTooDeeply(text))
    return fail() << "its brackets nest more than " << kMaxNesting << " deep";
  return parseSourceString<ModuleOp>(text, &context,
                                     file.getBufferIdentifier());
}

/// Moves the ops of `other` into `module`, under names of their own.
static void join(OwnedModule &module, OwnedModule other) {
  if (!module) {
    module = std::move(other);
    return;
  }
  SymbolTable symbols(*module);
  for (Operation &op : llvm::make_early_inc_range(*other)) {
    op.remove();
    if (isa<func::FuncOp>(op))
      symbols.insert(&op);
    else
      module->push_back(&op);
  }
}

/// A variable that no signature writes is a weight, and one that none reads is
/// of no use.
static void removeIdleStates(ModuleOp module) {
  auto entries = findEntries<func::FuncOp>(module);
  DenseSet<Attribute> read, written;
  for (func::FuncOp entry : entries) {
    for (unsigned i : llvm::seq(entry.getNumArguments()))
      read.insert(entry.getArgAttr(i, kStateAttr));
    for (unsigned i : llvm::seq(entry.getNumResults()))
      written.insert(entry.getResultAttr(i, kStateAttr));
  }
  for (func::FuncOp entry : entries) {
    OpBuilder b = OpBuilder::atBlockBegin(&entry.front());
    for (unsigned i = entry.getNumArguments(); i-- > 0;) {
      if (Attribute key = entry.getArgAttr(i, kStateAttr);
          !key || written.contains(key))
        continue;
      Value state = entry.getArgument(i);
      state.replaceAllUsesWith(ConstantOp::create(
          b, state.getLoc(), state.getType(),
          entry.getArgAttrOfType<ElementsAttr>(i, kInitialValueAttr)));
      (void)entry.eraseArgument(i);
    }
    for (unsigned i = entry.getNumResults(); i-- > 0;) {
      if (Attribute key = entry.getResultAttr(i, kStateAttr);
          !key || read.contains(key))
        continue;
      entry.front().back().eraseOperand(i);
      (void)entry.eraseResult(i);
    }
  }
}

/// One after the first that cannot be imported, such as a step of training, is
/// left out.
static OwnedModule importSignatures(llvm::MemoryBufferRef file,
                                    MLIRContext &context, ImportOptions options,
                                    ArrayRef<std::string> keys) {
  options.sharesVariables = true;
  options.signature = keys.front();
  OwnedModule module = importTFLite(file, &context, options);
  if (!module)
    return nullptr;
  for (const std::string &key : keys.drop_front()) {
    options.signature = key;
    std::string cause;
    OwnedModule next;
    {
      ScopedDiagnosticHandler quiet(&context, [&](Diagnostic &diagnostic) {
        if (cause.empty())
          cause = diagnostic.str();
      });
      next = importTFLite(file, &context, options);
    }
    if (next && cause.empty())
      next->walk([&](CustomOp op) {
        cause = ("it has the custom op '" + op.getName() + "'").str();
      });
    if (next && cause.empty())
      join(module, std::move(next));
    else
      emitWarning(UnknownLoc::get(&context))
          << "the signature '" << key << "' is left out: " << cause;
  }
  removeIdleStates(*module);
  return module;
}

static OwnedModule import(const Source &source, MLIRContext &context,
                          ImportOptions &options,
                          llvm::StringSet<> &usedNames) {
  auto file = llvm::MemoryBuffer::getFile(source.path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!file) {
    emitError(UnknownLoc::get(&context))
        << "cannot read the model: " << file.getError().message();
    return nullptr;
  }
  llvm::Expected<FileFormat> format = identify(**file);
  if (!format) {
    emitError(UnknownLoc::get(&context)) << toString(format.takeError());
    return nullptr;
  }
  options.releaseFile = [&] { releasePages(**file); };
  options.releaseFile();
  switch (*format) {
  case FileFormat::ONNX:
    return importONNX(**file, &context, options);
  case FileFormat::PyTorch:
    return importPyTorch(source.path, &context, options);
  case FileFormat::NNAPI:
    return importNNAPI(**file, &context, options);
  case FileFormat::MLIR: {
    // Its parser reads up to a null character.
    *file =
        llvm::MemoryBuffer::getMemBufferCopy((*file)->getBuffer(), source.path);
    FailureOr<OwnedModule> parsed = parseIR(**file, context, options);
    return succeeded(parsed) ? std::move(*parsed) : nullptr;
  }
  case FileFormat::TFLite:
    break;
  }
  FailureOr<std::vector<std::string>> keys = listSignatures(**file, &context);
  if (failed(keys))
    return nullptr;
  if (keys->size() < 2 || !options.signature.empty())
    return importTFLite(**file, &context, options);
  options.usedNames = &usedNames;
  return importSignatures(**file, context, options, *keys);
}

/// Keeps a file's entries and states apart from the other files'.
static void name(ModuleOp module, const Source &source, bool isAlone) {
  Builder b(module);
  auto entries = findEntries<func::FuncOp>(module);
  std::string own = source.entry.empty() && !isAlone
                        ? llvm::sys::path::stem(source.path).str()
                        : source.entry;
  for (func::FuncOp entry : own.empty() ? ArrayRef<func::FuncOp>() : entries) {
    entry->setAttr(
        kEntryAttr,
        b.getStringAttr(
            entries.size() == 1 ? own : own + "_" + getEntryName(entry).str()));
    for (unsigned i : llvm::seq(entry.getNumArguments()))
      if (auto key = entry.getArgAttrOfType<StringAttr>(i, kStateAttr))
        entry.setArgAttr(i, kStateAttr,
                         b.getStringAttr(own + ":" + key.getValue()));
    for (unsigned i : llvm::seq(entry.getNumResults()))
      if (auto key = entry.getResultAttrOfType<StringAttr>(i, kStateAttr))
        entry.setResultAttr(i, kStateAttr,
                            b.getStringAttr(own + ":" + key.getValue()));
  }
}

FailureOr<OwnedModule> nn::load(ArrayRef<Source> sources, const CompileJob &job,
                                MLIRContext &context) {
  auto fail = [&] { return emitError(UnknownLoc::get(&context)); };
  llvm::StringSet<> usedNames;
  ImportOptions options;
  options.signature = job.signature;
  options.kept = job.kept;
  options.usedNames = sources.size() > 1 ? &usedNames : nullptr;
  options.reviewCustomOps = [&](auto customOps) {
    reportUnclaimedOps(customOps, job.partition.devices);
  };
  for (StringRef tie : job.ports.state.ties)
    options.states.push_back(tie.split('=').first.str());
  if (llvm::Error error = options.addInputs(job.inputShapes, job.inputValues))
    return fail() << toString(std::move(error));

  OwnedModule module;
  for (const Source &source : sources) {
    DiagnosticPrinter printer(&context, source.path);
    OwnedModule next = import(source, context, options, usedNames);
    if (!next)
      return failure();
    name(*next, source, sources.size() == 1);
    join(module, std::move(next));
  }
  for (const std::string &name : llvm::concat<const std::string>(
           llvm::make_first_range(options.inputShapes),
           llvm::make_first_range(options.inputValues)))
    if (options.usedNames && !usedNames.contains(name))
      return fail() << "no entry has an input '" << name
                    << "' to give a shape or a value";
  return module;
}
