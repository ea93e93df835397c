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

void writeOutputs(const std::string &folderName,
                  std::span<const Array> outputs) {
  fs::path folder = folderName;
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    throw cannotWrite(folder, error.message());

  // All that is likely to fail happens before the first file takes its place.
  TemporaryFolder staging(folder);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (fs::is_directory(outputPath(folder, i), error))
      throw cannotWrite(outputPath(folder, i), "it is a folder");
    std::ofstream file(outputPath(staging.path(), i), std::ios::binary);
    file << npyHeader(outputs[i]);
    file.write(outputs[i].data.data(), std::ssize(outputs[i].data));
    file.close();
    if (!file)
      throw cannotWrite(outputPath(folder, i), std::strerror(errno));
  }
  for (size_t i = 0; i < outputs.size(); ++i)
    fs::rename(outputPath(staging.path(), i), outputPath(folder, i));
}

} // namespace nn::run
