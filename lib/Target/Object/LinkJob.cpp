#include "LinkJob.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace nn;

LinkJob::LinkJob(lld::DriverDef driver, std::vector<std::string> arguments)
    : driver(driver), arguments(std::move(arguments)) {
  if (std::error_code error = sys::fs::createUniqueDirectory("nn", folder)) {
    problem = "cannot make a temporary file: " + error.message();
    folder.clear();
  }
}

LinkJob::~LinkJob() {
  if (!folder.empty())
    std::ignore = sys::fs::remove_directories(folder);
}

void LinkJob::add(const Twine &name, function_ref<Error(StringRef)> write) {
  if (!problem.empty())
    return;
  if (Error error = write(arguments.emplace_back((folder + "/" + name).str())))
    problem = toString(std::move(error));
}

void LinkJob::add(const Twine &name, StringRef contents) {
  add(name, [&](StringRef path) -> Error {
    std::error_code error;
    raw_fd_ostream file(path, error);
    if (!error) {
      file << contents;
      file.close();
      error = file.error();
      file.clear_error();
    }
    return error ? createFileError(path, error) : Error::success();
  });
}

void LinkJob::add(MutableArrayRef<ObjectBytes> objects) {
  for (auto [number, object] : enumerate(objects))
    add("part" + Twine(number) + ".o", ObjectBytes(std::move(object)).str());
}

Expected<std::string> LinkJob::run(StringRef outputName) {
  std::string output = (folder + "/out/" + outputName).str(), messages;
  if (!problem.empty())
    return createStringError(problem);
  if (std::error_code error = sys::fs::create_directory(folder + "/out"))
    return createFileError(output, error);
  if (driver.f == lld::WinLink)
    arguments.push_back("/out:" + output);
  else
    arguments.insert(arguments.end(), {"-o", output});
  raw_string_ostream log(messages);
  auto words = map_to_vector(
      arguments, [](const std::string &word) { return word.c_str(); });
  if (lld::lldMain(words, log, log, driver).retCode != 0)
    return createStringError("linking failed: " + messages);
  auto linked = MemoryBuffer::getFile(output);
  if (!linked)
    return createFileError(output, linked.getError());
  return (*linked)->getBuffer().str();
}
