// Where a target puts the fields of model_abi.h. All targets are little-endian,
// and align each field to its size, so only their pointers differ.
#ifndef NN_CODEGEN_CPU_ABILAYOUT_H
#define NN_CODEGEN_CPU_ABILAYOUT_H

#include "nn/Runtime/model_abi.h"

#include <algorithm>
#include <string_view>

namespace nn {

/// A letter for each field: a word of 4 bytes, a quadword of 8, or a pointer.
template <typename T>
inline constexpr std::string_view kAbiFields;
template <>
inline constexpr std::string_view kAbiFields<nn_tensor> = "wwppq";
template <>
inline constexpr std::string_view kAbiFields<nn_context> = "wwpppppppppp";
template <>
inline constexpr std::string_view kAbiFields<nn_constant> = "wqq";
template <>
inline constexpr std::string_view kAbiFields<nn_tied_axis> = "wwww";
template <>
inline constexpr std::string_view kAbiFields<nn_slot> = "wwwwwwpqppqqpwwpp";
template <>
inline constexpr std::string_view kAbiFields<nn_region> = "wwpppq";
template <>
inline constexpr std::string_view kAbiFields<nn_variant> = "wqpp";
template <>
inline constexpr std::string_view kAbiFields<nn_payload> = "wwppqqq";
template <>
inline constexpr std::string_view kAbiFields<nn_block> = "wwwwwpp";
template <>
inline constexpr std::string_view kAbiFields<nn_step> = "wwwwppwwppwwwp";
template <>
inline constexpr std::string_view kAbiFields<nn_device> = "wwppppw";
template <>
inline constexpr std::string_view kAbiFields<nn_entry> = "wwwwwwwppwwp";
template <>
inline constexpr std::string_view kAbiFields<nn_model> =
    "wwwwpwwwwwwwwpppppqqpqwwp";

class AbiLayout {
public:
  explicit constexpr AbiLayout(size_t pointerBytes)
      : pointerBytes(pointerBytes) {}

  /// Of the field that lies at `hostOffset` in this compiler's own `T`.
  template <typename T>
  size_t getOffset(size_t hostOffset) const {
    size_t offset = 0;
    forEachField<T>([&](size_t onHost, size_t onTarget, size_t) {
      if (onHost == hostOffset)
        offset = onTarget;
    });
    return offset;
  }

  template <typename T>
  constexpr size_t getSize() const {
    return walk(kAbiFields<T>, [](size_t, size_t, size_t) {});
  }

  /// Calls `visit` with each field's offsets here and on the target, and its
  /// size there.
  template <typename T>
  void forEachField(auto visit) const {
    static_assert(AbiLayout(sizeof(void *)).getSize<T>() == sizeof(T),
                  "kAbiFields differs from model_abi.h");
    walk(kAbiFields<T>, visit);
  }

  size_t pointerBytes;

private:
  constexpr size_t walk(std::string_view fields, auto visit) const {
    auto align = [](size_t offset, size_t size) {
      return (offset + size - 1) / size * size;
    };
    size_t onHost = 0, onTarget = 0, widest = 1;
    for (char field : fields) {
      size_t hostSize = field == 'w' ? 4 : field == 'q' ? 8 : sizeof(void *);
      size_t size = field == 'p' ? pointerBytes : hostSize;
      onHost = align(onHost, hostSize);
      onTarget = align(onTarget, size);
      visit(onHost, onTarget, size);
      onHost += hostSize;
      onTarget += size;
      widest = std::max(widest, size);
    }
    return align(onTarget, widest);
  }
};

} // namespace nn

#endif // NN_CODEGEN_CPU_ABILAYOUT_H
