#include "PyTorch.h"

#include "nn/Import/ONNX.h"
#include "nn/Support/Files.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace mlir;
using namespace nn;
namespace sys = llvm::sys;

constexpr StringLiteral kExporter =
#include "nn/Compiler/_export.py.inc"
    ;

static llvm::ErrorOr<std::string> findPython() {
  std::string own = sys::fs::getMainExecutable(nullptr, nullptr);
  auto beside =
      sys::findProgramByName("python3", {sys::path::parent_path(own)});
  return beside ? beside : sys::findProgramByName("python3");
}

static llvm::Error exportAsONNX(StringRef path, const std::string &folder) {
  llvm::ErrorOr<std::string> python = findPython();
  if (!python)
    return llvm::createStringError(
        "a .pt2 file needs python3 on PATH, after `pip install torch "
        "onnxscript`; or write it as ONNX with torch.onnx.export");
  std::string script = folder + "/export.py", cause = folder + "/cause";
  if (llvm::Error error = writeFiles({{script, kExporter.str()}}, {}))
    return error;
  int status = sys::ExecuteAndWait(
      *python, {*python, script, path, folder + "/model.onnx", cause});
  if (status == 0)
    return llvm::Error::success();
  if (auto text = llvm::MemoryBuffer::getFile(cause))
    return llvm::createStringError((*text)->getBuffer());
  return llvm::createStringError(*python + " ended with status " +
                                 Twine(status));
}

OwningOpRef<ModuleOp> nn::importPyTorch(StringRef path, MLIRContext *context,
                                        const ImportOptions &options) {
  auto refuse = [&](const std::string &cause) {
    emitError(UnknownLoc::get(context)) << cause;
    return nullptr;
  };
  SmallString<128> folder;
  if (std::error_code error = sys::fs::createUniqueDirectory("nn", folder))
    return refuse("cannot make a temporary folder: " + error.message());
  llvm::scope_exit cleanUp(
      [&] { std::ignore = sys::fs::remove_directories(folder); });
  if (llvm::Error error = exportAsONNX(path, folder.str().str()))
    return refuse(toString(std::move(error)));
  auto file = llvm::MemoryBuffer::getFile(folder + "/model.onnx");
  if (!file)
    return refuse("cannot read what PyTorch wrote: " +
                  file.getError().message());
  return importONNX(**file, context, options);
}
