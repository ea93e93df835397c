#include "nn/Support/Tool.h"

#include "nn/Support/Files.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Signals.h"

#include <cstdio>
#include <malloc.h>
#include <sys/resource.h>

using namespace llvm;

/// It is read when nothing can be allocated.
static char activity[64] = "its work";

void nn::setActivity(StringRef name) {
  std::snprintf(activity, sizeof activity, "%.*s",
                static_cast<int>(name.size()), name.data());
}

void nn::setUpTool(const char *name) {
  // Weights that are freed then go back to the system, whatever came before.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  cl::SetVersionPrinter(
      [name](raw_ostream &os) { os << name << " " NN_VERSION "\n"; });
  for (auto &[flag, option] : cl::getRegisteredOptions())
    if (flag != "help" && flag != "version")
      option->setHiddenFlag(cl::Hidden);
  install_bad_alloc_error_handler(
      [](void *name, const char *, bool) {
        rusage usage{};
        getrusage(RUSAGE_SELF, &usage);
        std::fprintf(stderr,
                     "%s: error: out of memory: %s needed more than the %ld MB "
                     "that it had\n",
                     static_cast<char *>(name), activity,
                     usage.ru_maxrss >> 10);
        // They remove the files that are half written.
        sys::RunInterruptHandlers();
        std::_Exit(1);
      },
      const_cast<char *>(name));
}

int nn::convertFile(
    const char *tool, StringRef input, StringRef output, InputFiles &inputs,
    function_ref<bool(std::unique_ptr<MemoryBuffer>, raw_ostream &)> convert) {
  auto refuse = [&](const char *action, Error error) {
    errs() << tool << ": error: cannot " << action << " "
           << toString(std::move(error)) << "\n";
    return 1;
  };
  auto contents = MemoryBuffer::getFileOrSTDIN(input);
  if (!contents)
    return refuse("read", createFileError(input, contents.getError()));
  if (output == "-")
    return !convert(std::move(*contents), outs());
  inputs.add(input == "-" ? "/dev/stdin" : input);
  OutputFile file{output, ""};
  raw_string_ostream os(file.bytes);
  if (!convert(std::move(*contents), os))
    return 1;
  Error error = writeFiles(file, inputs);
  return error ? refuse("write", std::move(error)) : 0;
}
