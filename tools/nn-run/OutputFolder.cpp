#include "OutputFolder.h"

#include "Destinations.h"
#include "Npy.h"
#include "TemporaryFolder.h"

#include <fstream>

namespace fs = std::filesystem;

namespace nn::run {

static Failure cannotWrite(const fs::path &path, const std::string &reason) {
  return Failure("cannot write '" + path.string() + "': " + reason);
}

void writeFiles(const fs::path &folder, std::span<const OutputFile> files) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    throw cannotWrite(folder, error.message());

  // All that is likely to fail happens before the first file takes its place.
  TemporaryFolder staging(folder);
  for (const auto &[name, header, data] : files) {
    if (fs::is_directory(folder / name, error))
      throw cannotWrite(folder / name, "it is a folder");
    std::ofstream file(staging.path() / name, std::ios::binary);
    (file << header).write(data.data(), std::ssize(data));
    file.close();
    if (!file)
      throw cannotWrite(folder / name, std::strerror(errno));
  }
  for (const OutputFile &file : files)
    fs::rename(staging.path() / file.name, folder / file.name);
}

void writeOutputs(const std::string &folder, std::span<const Array> outputs) {
  std::vector<OutputFile> files;
  for (const Array &output : outputs)
    files.push_back(
        {outputPath("", files.size()), npyHeader(output), output.data});
  writeFiles(toPath(folder), files);
}

} // namespace nn::run
