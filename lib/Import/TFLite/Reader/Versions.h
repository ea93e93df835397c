// How much of TFLite the importer knows. What is newer may mean anything.

#ifndef NN_IMPORT_TFLITE_READER_VERSIONS_H
#define NN_IMPORT_TFLITE_READER_VERSIONS_H

#include "ModelFile.h"

namespace nn::tflite {

/// The end of a message about such a part.
inline constexpr llvm::StringLiteral kIsNewer =
    " is newer than this compiler, which follows LiteRT 2.4";

// These describe the first part that is newer than this compiler, if any is.

std::optional<std::string> findNewerPart(const Model &model);
std::optional<std::string> findNewerPart(const Tensor &tensor);
std::optional<std::string> findNewerPart(const Operator &op,
                                         const OperatorCode &code);

} // namespace nn::tflite

#endif // NN_IMPORT_TFLITE_READER_VERSIONS_H
