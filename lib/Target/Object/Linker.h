#ifndef NN_TARGET_OBJECT_LINKER_H
#define NN_TARGET_OBJECT_LINKER_H

#include "LinkJob.h"

#include "llvm/TargetParser/Triple.h"

namespace nn {

/// `name` is its file's, by which other files will ask for it.
llvm::Expected<std::string>
linkLibrary(llvm::MutableArrayRef<ObjectBytes> objects,
            const llvm::Triple &triple, llvm::StringRef name);
/// Several must be ELF. The hidden symbols by which they refer to each other
/// become local.
llvm::Expected<std::string>
mergeObjects(llvm::MutableArrayRef<ObjectBytes> objects);

/// An ELF library has it in a segment of its own, after all others.
inline constexpr llvm::StringLiteral kWeightsSection = ".rodata.nn.weights";

/// Makes that section of a library or an object the `size` bytes that will
/// follow the file. So LLVM and the linker, which copy what they are given,
/// never see them.
void appendWeightsSection(std::string &file, uint64_t size);

} // namespace nn

#endif // NN_TARGET_OBJECT_LINKER_H
