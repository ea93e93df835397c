#include "nn/Support/Files.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using nn::OutputFile;

static std::vector<std::string> notedInputs;

void nn::noteInput(StringRef path) {
  if (sys::fs::is_regular_file(path))
    notedInputs.push_back(path.str());
}

ArrayRef<std::string> nn::getNotedInputs() { return notedInputs; }

/// For a file that may not exist yet.
static SmallString<128> locate(StringRef path) {
  SmallString<128> folder = sys::path::parent_path(path), place;
  sys::path::append(folder, ".");
  if (sys::fs::real_path(folder, place))
    return path;
  sys::path::append(place, sys::path::filename(path));
  return place;
}

Error nn::checkDestinations(ArrayRef<StringRef> paths) {
  StringSet<> places;
  for (StringRef path : paths) {
    auto refuse = [&](const char *cause) {
      return createFileError(path, createStringError(cause));
    };
    if (sys::fs::is_directory(path))
      return refuse("it is a folder");
    if (any_of(notedInputs, [&](const std::string &input) {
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
    (os << first.bytes).flush();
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

Error nn::writeFiles(ArrayRef<OutputFile> files) {
  if (Error error = checkDestinations(map_to_vector(
          files, [](const OutputFile &file) { return file.path; })))
    return error;
  return replaceFiles(files);
}
