#ifndef NN_RUN_OUTPUTFOLDER_H
#define NN_RUN_OUTPUTFOLDER_H

#include "Array.h"

#include <filesystem>

namespace nn::run {

/// Writes each array as `folder`/output_N.npy, making the folder if need be. If
/// that throws, the folder's files are as they were.
void writeOutputs(const std::string &folder, std::span<const Array> outputs);

struct OutputFile {
  std::filesystem::path name;
  std::string header;
  std::span<const char> data;
};

/// The same for any files.
void writeFiles(const std::filesystem::path &folder,
                std::span<const OutputFile> files);

} // namespace nn::run

#endif // NN_RUN_OUTPUTFOLDER_H
