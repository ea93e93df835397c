#include "nn/Support/Files.h"

#include "llvm/Support/raw_ostream.h"

using namespace llvm;

Error nn::writeFiles(ArrayRef<OutputFile> files) {
  if (files.empty())
    return Error::success();
  const OutputFile &first = files.front();
  return writeToOutput(first.path, [&](raw_ostream &os) -> Error {
    (os << first.bytes).flush();
    // A full disk is fatal to the stream, unless its error is taken.
    auto *file = dynamic_cast<raw_fd_ostream *>(&os);
    if (file && file->has_error()) {
      Error error = createFileError(first.path, file->error());
      file->clear_error();
      return error;
    }
    return writeFiles(files.drop_front());
  });
}
