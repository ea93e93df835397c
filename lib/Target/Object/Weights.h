#ifndef NN_TARGET_OBJECT_WEIGHTS_H
#define NN_TARGET_OBJECT_WEIGHTS_H

#include "Model.h"

namespace nn {

/// All of a model's constants as one blob. Equal ones are stored once.
struct Weights {
  /// The blob begins on a page, so that paging it in brings nothing else.
  static constexpr int64_t kAlignment = 4096;

  explicit Weights(Model &model);

  /// If it `consumes` them, it frees each constant's data once it is copied.
  std::string join(bool consumes) const;

  int64_t size = 0;
  llvm::DenseMap<mlir::Attribute, int64_t> offsets;

private:
  llvm::SmallVector<mlir::ElementsAttr> pieces;
};

} // namespace nn

#endif // NN_TARGET_OBJECT_WEIGHTS_H
