#ifndef NN_SUPPORT_TOOL_H
#define NN_SUPPORT_TOOL_H

namespace nn {

/// Gives a tool its --version, moves the options registered so far, which are
/// LLVM's, to --help-hidden, and makes a lack of memory an error and no crash.
void setUpTool(const char *name);

} // namespace nn

#endif // NN_SUPPORT_TOOL_H
