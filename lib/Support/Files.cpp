#include "nn/Support/Files.h"

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectInterface.h"
#include "mlir/IR/DialectRegistry.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"
#include <sys/mman.h>

using namespace llvm;
using nn::InputFiles;
using nn::OutputFile;

void InputFiles::add(StringRef path) {
  if (sys::fs::is_regular_file(path))
    paths.push_back(path.str());
}

namespace {
struct InputTracker : mlir::DialectInterface::Base<InputTracker> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(InputTracker)

  InputTracker(mlir::Dialect *dialect, InputFiles &inputs)
      : Base(dialect), inputs(inputs) {}

  InputFiles &inputs;
};

struct TrackInputs : mlir::DialectExtension<TrackInputs, mlir::BuiltinDialect> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TrackInputs)

  explicit TrackInputs(InputFiles &inputs) : inputs(inputs) {}

  void apply(mlir::MLIRContext *,
             mlir::BuiltinDialect *dialect) const override {
    dialect->addInterface<InputTracker>(inputs);
  }

  InputFiles &inputs;
};
} // namespace

void InputFiles::track(mlir::DialectRegistry &registry) {
  registry.addExtension(mlir::TypeID::get<TrackInputs>(),
                        std::make_unique<TrackInputs>(*this));
}

void nn::noteInput(mlir::MLIRContext *context, StringRef path) {
  if (auto *tracker = context->getLoadedDialect<mlir::BuiltinDialect>()
                          ->getRegisteredInterface<InputTracker>())
    tracker->inputs.add(path);
}

/// For a file that may not exist yet.
static SmallString<128> locate(StringRef path) {
  SmallString<128> folder = sys::path::parent_path(path), place;
  sys::path::append(folder, ".");
  if (sys::fs::real_path(folder, place))
    return path;
  sys::path::append(place, sys::path::filename(path));
  return place;
}

Error nn::checkDestinations(ArrayRef<StringRef> paths,
                            const InputFiles &inputs) {
  StringSet<> places;
  for (StringRef path : paths) {
    auto refuse = [&](const char *cause) {
      return createFileError(path, createStringError(cause));
    };
    if (sys::fs::is_directory(path))
      return refuse("it is a folder");
    if (any_of(inputs.getPaths(), [&](const std::string &input) {
          return sys::fs::equivalent(path, input);
        }))
      return refuse("it is an input");
    if (!places.insert(locate(path)).second)
      return refuse("two outputs would go there");
  }
  return Error::success();
}

static Error replaceFiles(ArrayRef<OutputFile> files) {
  if (files.empty())
    return Error::success();
  const OutputFile &first = files.front();
  return writeToOutput(first.path, [&](raw_ostream &os) -> Error {
    (os << first.bytes << first.tail).flush();
    // A full disk is fatal to the stream, unless its error is taken.
    auto *file = dynamic_cast<raw_fd_ostream *>(&os);
    if (file && file->has_error()) {
      Error error = createFileError(first.path, file->error());
      file->clear_error();
      return error;
    }
    return replaceFiles(files.drop_front());
  });
}

Error nn::writeFiles(ArrayRef<OutputFile> files, const InputFiles &inputs) {
  if (Error error = checkDestinations(
          map_to_vector(files,
                        [](const OutputFile &file) { return file.path; }),
          inputs))
    return error;
  return replaceFiles(files);
}

// LLVM's own call for this does nothing with glibc.
void nn::releasePages(const MemoryBuffer &file) {
  if (file.getBufferKind() == MemoryBuffer::MemoryBuffer_MMap)
    madvise(const_cast<char *>(file.getBufferStart()), file.getBufferSize(),
            MADV_DONTNEED);
}
