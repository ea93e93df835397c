// Nothing in a file is ignored: what a builder does not read, and what the
// schema does not have, is refused.
#ifndef NN_LIB_IMPORT_TFLITE_USAGE_H
#define NN_LIB_IMPORT_TFLITE_USAGE_H

#include "ModelFile.h"

#include "llvm/ADT/BitVector.h"

namespace nn::tflite {

/// What a builder has read of its operator.
struct Usage {
  /// The first input or option that is set and was not read, for a message.
  std::optional<std::string> findUnused(const Operator &op,
                                        const ModelFile &file) const;

  llvm::BitVector inputs;
  llvm::SmallVector<llvm::StringRef> options;
  bool customOptions = false;
};

/// An operator's options, whose fields are read with NN_OPTION.
template <typename Table>
class Options {
public:
  /// All fields have their defaults if the operator has no such table.
  Options(const Operator &op, Usage &usage) : usage(usage) {
    if (op.builtin_options_type() == BuiltinOptionsTraits<Table>::enum_value &&
        op.builtin_options_type() != BuiltinOptions::NONE)
      stored = op.builtin_options();
    if (op.builtin_options_2_type() ==
            BuiltinOptions2Traits<Table>::enum_value &&
        op.builtin_options_2_type() != BuiltinOptions2::NONE)
      stored = op.builtin_options_2();
  }

  bool isStored() const { return stored; }
  const Table &use(llvm::StringRef field) const {
    // A vtable with no fields, and a table that points back to it.
    alignas(4) static constexpr uint8_t empty[] = {4, 0, 4, 0, 4, 0, 0, 0};
    if (stored)
      usage.options.push_back(field);
    return *static_cast<const Table *>(stored ? stored : &empty[4]);
  }

private:
  Usage &usage;
  const void *stored = nullptr;
};

#define NN_OPTION(options, field) (options).use(#field).field()

/// The end of a message about such a part.
inline constexpr llvm::StringLiteral kIsNewer =
    " is newer than this compiler, which follows LiteRT 2.4";

// These describe the first part that is newer than this compiler, if any is.

std::optional<std::string> findNewerPart(const Model &model);
std::optional<std::string> findNewerPart(const Tensor &tensor);
std::optional<std::string> findNewerPart(const Operator &op,
                                         const OperatorCode &code);

} // namespace nn::tflite

#endif // NN_LIB_IMPORT_TFLITE_USAGE_H
