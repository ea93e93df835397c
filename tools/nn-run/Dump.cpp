#include "Dump.h"

#include "Compare.h"
#include "Failure.h"
#include "Npy.h"
#include "OutputFolder.h"
#include "Summary.h"
#include "nn/Formats/KeptTensors.h"
#include "nn/Runtime/Model/Elements.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <set>
#include <sstream>

namespace nn::run {

constexpr const char *kIndexFile = "index.json";

static bool isKept(std::string_view name, std::string_view signatureName) {
  return name.starts_with(kKeptTensorPrefix) &&
         signatureName.starts_with(kKeptNodePrefix);
}

/// A node's name comes from the model, so it must not lead out of the folder,
/// nor pass for an option or a hidden file.
static std::string chooseFile(std::string_view signatureName,
                              std::set<std::string> &taken) {
  constexpr size_t longest = 200;
  std::string stem(signatureName.substr(kKeptNodePrefix.size(), longest));
  std::ranges::replace_if(
      stem,
      [](unsigned char c) { return !std::isalnum(c) && c != '.' && c != '-'; },
      '_');
  stem.erase(0, stem.find_first_not_of("._-"));
  if (stem.empty())
    stem = "node";
  std::string file = stem + ".npy";
  if (taken.contains(file))
    file = stem + "~" + std::to_string(taken.size()) + ".npy";
  taken.insert(file);
  return file;
}

std::vector<std::string> listDumpFiles(const nn_model *model) {
  std::set<std::string> files;
  uint32_t count = query<nn_model_info>(nn_model_describe, model).output_count;
  for (uint32_t i = 0; i < count; ++i)
    if (auto output = query<nn_tensor_info>(nn_model_describe_output, model, i);
        isKept(output.name, output.signature_name))
      chooseFile(output.signature_name, files);
  files.insert(kIndexFile);
  return {files.begin(), files.end()};
}

/// Empty if all of it is finite.
static std::string describeFirstNaN(const Array &array) {
  if (!runtime::findDataType(array.dtype).isFloat())
    return "";
  runtime::Elements values{array.dtype, array.data.data(), array.data.size()};
  size_t count = 0, first = 0;
  for (size_t i = 0; i < values.size(); ++i)
    if (!std::isfinite(values[i]) && count++ == 0)
      first = i;
  if (count == 0)
    return "";
  return std::string(std::isnan(values[first]) ? "NaN"
                     : values[first] > 0       ? "infinity"
                                               : "minus infinity") +
         " at " + positionText(array, first) + "; " + std::to_string(count) +
         " of its " + std::to_string(values.size()) + " values are not finite";
}

static void write(const std::string &folder, std::span<const Port> ports,
                  std::span<const Array> tensors) {
  std::vector<OutputFile> files;
  std::set<std::string> taken;
  std::ostringstream index;
  index << std::setprecision(9) << '[';
  for (size_t i = 0; i < ports.size(); ++i) {
    const Port &port = ports[i];
    files.push_back({chooseFile(port.signatureName, taken),
                     npyHeader(tensors[i]), tensors[i].data});
    index << (i ? ",\n" : "\n") << R"({"node": )"
          << jsonString(port.signatureName.substr(kKeptNodePrefix.size()))
          << R"(, "tensor": )"
          << jsonString(port.name.substr(kKeptTensorPrefix.size()))
          << R"(, "file": )" << jsonString(files.back().name.string());
    if (port.scale != 0)
      index << R"(, "scale": )" << port.scale << R"(, "zero_point": )"
            << port.zeroPoint;
    index << '}';
  }
  files.push_back({kIndexFile, index.str() + "\n]\n", {}});
  writeFiles(toPath(folder), files);
}

void examineKeptTensors(Result &result, const Options &options) {
  auto isOwn = [](const Port &port) {
    return !isKept(port.name, port.signatureName);
  };
  size_t own = std::ranges::find_if_not(result.outputPorts, isOwn) -
               result.outputPorts.begin();
  std::span<const Port> ports = std::span(result.outputPorts).subspan(own);
  std::span<const Array> tensors = std::span(result.outputs).subspan(own);
  if (ports.empty() && options.needsTensors())
    throw Failure("'" + options.model +
                  "' keeps no node's tensors: run the source model, or compile "
                  "it with --keep-tensors");

  std::string cause;
  for (size_t i = 0; options.stopsAtNaN && i < ports.size(); ++i) {
    if (std::string found = describeFirstNaN(tensors[i]); !found.empty()) {
      cause =
          "node " +
          jsonString(ports[i].signatureName.substr(kKeptNodePrefix.size())) +
          " is the first to give " + found;
      ports = ports.first(i + 1);
    }
  }
  for (size_t i = 0; !cause.empty() && i < result.inputs.size(); ++i)
    if (std::string found = describeFirstNaN(result.inputs[i]); !found.empty())
      cause += "\ninput " + jsonString(result.inputPorts[i].name) +
               " already holds " + found;
  if (!options.dumpFolder.empty())
    write(options.dumpFolder, ports, tensors);
  if (!cause.empty())
    throw Failure(cause);
  result.outputs.resize(own);
  result.outputPorts.resize(own);
}

} // namespace nn::run
