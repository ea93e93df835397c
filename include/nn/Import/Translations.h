#ifndef NN_IMPORT_TRANSLATIONS_H
#define NN_IMPORT_TRANSLATIONS_H

namespace nn {

/// Registers the importers with nn-translate, and their options.
void registerImportTranslations();

} // namespace nn

#endif // NN_IMPORT_TRANSLATIONS_H
