#include "nn/Support/Tool.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Signals.h"

#include <cstdio>

using namespace llvm;

void nn::setUpTool(const char *name) {
  cl::SetVersionPrinter(
      [name](raw_ostream &os) { os << name << " " NN_VERSION "\n"; });
  for (auto &[flag, option] : cl::getRegisteredOptions())
    if (flag != "help" && flag != "version")
      option->setHiddenFlag(cl::Hidden);
  install_bad_alloc_error_handler(
      [](void *name, const char *, bool) {
        std::fprintf(stderr, "%s: error: out of memory\n",
                     static_cast<char *>(name));
        // They remove the files that are half written.
        sys::RunInterruptHandlers();
        std::_Exit(1);
      },
      const_cast<char *>(name));
}
