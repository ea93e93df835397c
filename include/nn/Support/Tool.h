#ifndef NN_SUPPORT_TOOL_H
#define NN_SUPPORT_TOOL_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/MemoryBuffer.h"

namespace nn {

class InputFiles;

/// Gives a tool its --version, moves the options registered so far, which are
/// LLVM's, to --help-hidden, and makes a lack of memory an error and no crash.
void setUpTool(const char *name);

/// What that error says the tool was doing.
void setActivity(llvm::StringRef name);

/// Gives `convert` the input, and writes what it made once it has succeeded.
/// Either path may be "-". Returns the tool's exit status.
int convertFile(const char *tool, llvm::StringRef input, llvm::StringRef output,
                InputFiles &inputs,
                llvm::function_ref<bool(std::unique_ptr<llvm::MemoryBuffer>,
                                        llvm::raw_ostream &)>
                    convert);

} // namespace nn

#endif // NN_SUPPORT_TOOL_H
