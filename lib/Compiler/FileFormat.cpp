#include "FileFormat.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace nn;

/// Without the numbers that downloads and versions add.
static std::string getExtension(StringRef path) {
  StringRef name = sys::path::filename(path);
  while (name.contains('.') && all_of(name.rsplit('.').second, isDigit))
    name = name.rsplit('.').first;
  return sys::path::extension(name).lower();
}

bool nn::namesSharedLibrary(StringRef path) {
  return llvm::is_contained({".so", ".dll", ".dylib"}, getExtension(path));
}

/// The format has no mark, but writers begin with the IR version, and go on
/// with another of the model's first fields.
static bool looksLikeONNX(StringRef bytes) {
  return bytes.size() > 2 && bytes[0] == '\x08' && bytes[1] > 0 &&
         StringRef("\x12\x1a\x22\x28\x32\x3a\x42").contains(bytes[2]);
}

static bool looksLikeIR(StringRef bytes) {
  StringRef start = bytes.take_front(1 << 16);
  return !start.contains('\0') && start.contains("func.func");
}

static Expected<FileFormat> identifyArchive(MemoryBufferRef file) {
  // The list of its members is at the end.
  StringRef members = file.getBuffer().take_back(4 << 20);
  if (members.contains("archive_format") ||
      members.contains("serialized_exported_program.json")) {
    if (getExtension(file.getBufferIdentifier()) == ".pt2")
      return FileFormat::PyTorch;
    return createStringError(
        "this is a program that PyTorch exported, and loading one may run code "
        "in it; if you trust it, give it a name that ends in .pt2");
  }
  if (members.contains("/data.pkl"))
    return createStringError(
        "this is a PyTorch checkpoint or TorchScript file; load the module in "
        "Python and give it to nn_mlir.compile, or write a .pt2 file with "
        "torch.export.save");
  if (members.contains("model.weights.h5"))
    return createStringError("this is a Keras model; write it as ONNX or "
                             "TFLite with Keras's model.export");
  return createStringError("this is a ZIP archive; unpack it and use the "
                           ".tflite or .onnx file inside");
}

Expected<FileFormat> nn::identify(MemoryBufferRef file) {
  StringRef bytes = file.getBuffer();
  if (bytes.substr(4, 4) == "TFL3")
    return FileFormat::TFLite;
  if (bytes.substr(4, 4) == "NNA1")
    return FileFormat::NNAPI;
  if (looksLikeONNX(bytes))
    return FileFormat::ONNX;
  if (mlir::isBytecode(file) || looksLikeIR(bytes))
    return FileFormat::MLIR;
  if (bytes.starts_with("PK\x03\x04"))
    return identifyArchive(file);

  // The importer that the name asks for knows best what is wrong.
  std::string extension = getExtension(file.getBufferIdentifier());
  return StringSwitch<FileFormat>(extension)
      .Case(".onnx", FileFormat::ONNX)
      .Case(".nnapi", FileFormat::NNAPI)
      .Case(".mlir", FileFormat::MLIR)
      .Default(FileFormat::TFLite);
}
