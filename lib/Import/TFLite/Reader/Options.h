// Reading an operator's options.

#ifndef NN_IMPORT_TFLITE_READER_OPTIONS_H
#define NN_IMPORT_TFLITE_READER_OPTIONS_H

#include "ModelFile.h"

#include "Import/Common/ReadTracker.h"

namespace nn::tflite {

/// An operator's options, whose fields are read with NN_OPTION.
template <typename Table>
class Options {
public:
  /// All fields have their defaults if the operator has no such table.
  Options(const Operator &op, ReadTracker &reads) : reads(reads) {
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
      reads.markAttribute(field);
    return *static_cast<const Table *>(stored ? stored : &empty[4]);
  }

private:
  ReadTracker &reads;
  const void *stored = nullptr;
};

#define NN_OPTION(options, field) (options).use(#field).field()

/// The options that are neither zero nor empty, and could change a result.
llvm::SmallVector<llvm::StringRef> listSetOptions(const Operator &op);

} // namespace nn::tflite

#endif // NN_IMPORT_TFLITE_READER_OPTIONS_H
