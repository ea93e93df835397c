#ifndef NN_TARGET_OBJECT_LINKER_H
#define NN_TARGET_OBJECT_LINKER_H

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"

namespace nn {

using ObjectBytes = llvm::SmallString<0>;

// The linker resets all of LLVM's command-line options.

llvm::Error linkLibrary(llvm::MutableArrayRef<ObjectBytes> objects,
                        llvm::raw_ostream &library);
/// The hidden symbols by which they refer to each other become local.
llvm::Error mergeObjects(llvm::MutableArrayRef<ObjectBytes> objects,
                         llvm::raw_ostream &merged);

} // namespace nn

#endif // NN_TARGET_OBJECT_LINKER_H
