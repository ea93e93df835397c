#ifndef NN_IMPORT_TRANSLATIONS_H
#define NN_IMPORT_TRANSLATIONS_H

namespace nn {

/// Registers the importers with nn-translate, and `--input-shape` for them.
void registerImportTranslations();

} // namespace nn

#endif // NN_IMPORT_TRANSLATIONS_H
