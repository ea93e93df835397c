// Walking a table's fields without knowing its type.

#ifndef NN_IMPORT_TFLITE_READER_REFLECTION_H
#define NN_IMPORT_TFLITE_READER_REFLECTION_H

#include "ModelFile.h"

#include <flatbuffers/minireflect.h>

namespace nn::tflite {

/// A table, with what the schema says of it.
struct Reflection {
  Reflection(const void *data, const flatbuffers::TypeTable *type)
      : table(static_cast<const flatbuffers::Table *>(data)), type(type) {}
  template <typename T>
  Reflection(const T *data) : Reflection(data, T::MiniReflectTypeTable()) {}
  /// Of a union. The type is null if the tag is unknown.
  template <typename Tag>
  Reflection(const void *data, const flatbuffers::TypeTable *members, Tag tag)
      : Reflection(tag == Tag::NONE ? nullptr : data, nullptr) {
    if (table && tag <= Tag::MAX)
      type = members->type_refs[static_cast<int>(tag) - 1]();
  }

  /// Null if the field is absent.
  const uint8_t *locate(size_t slot) const {
    return table->GetAddressOf(flatbuffers::FieldIndexToOffset(slot));
  }

  bool hasUnknownField() const {
    if (!table || !type)
      return table;
    size_t slots = flatbuffers::ReadScalar<uint16_t>(table->GetVTable()) / 2;
    for (size_t slot = type->num_elems; slot + 2 < slots; ++slot)
      if (locate(slot))
        return true;
    return false;
  }

  /// Whether it is there, and neither zero nor empty.
  bool isSet(size_t slot) const {
    const uint8_t *field = locate(slot);
    if (!field)
      return false;
    flatbuffers::TypeCode code = type->type_codes[slot];
    auto base = static_cast<flatbuffers::ElementaryType>(code.base_type);
    if (code.is_repeating || base == flatbuffers::ET_STRING)
      return sizeOf(table->GetPointer<const flatbuffers::Vector<uint8_t> *>(
                 flatbuffers::FieldIndexToOffset(slot))) > 0;
    return llvm::any_of(
        llvm::ArrayRef(field, flatbuffers::InlineSize(base, nullptr)),
        [](uint8_t byte) { return byte != 0; });
  }

  const flatbuffers::Table *table;
  const flatbuffers::TypeTable *type;
};

inline std::array<Reflection, 2> reflectOptions(const Operator &op) {
  return {{{op.builtin_options(), BuiltinOptionsTypeTable(),
            op.builtin_options_type()},
           {op.builtin_options_2(), BuiltinOptions2TypeTable(),
            op.builtin_options_2_type()}}};
}

} // namespace nn::tflite

#endif // NN_IMPORT_TFLITE_READER_REFLECTION_H
