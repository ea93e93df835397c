#ifndef NN_COMPILER_COMPILE_H
#define NN_COMPILER_COMPILE_H

#include "nn/Compiler/Pipeline.h"
#include "nn/Formats/KeptTensors.h"

namespace nn {

struct CompileJob {
  /// Each is a path, or ENTRY=PATH.
  std::vector<std::string> models;
  /// A shared library if it ends in .so or such as .so.1, or else an object.
  std::string output;
  /// None if empty.
  std::string header, report;
  std::string name;
  std::vector<std::string> inputShapes;
  std::vector<std::string> inputValues;
  /// All of them if empty.
  std::string signature;
  PortOptions ports;
  PartitionOptions partition;
  CPUOptions target;
  /// In place of code, writes what libneuralnetworks.so asks of the devices:
  /// who they are and, if there is a model, which of its operations they take.
  bool queriesDevices = false;
  /// They go to `output` + ".weights", as they do anyway above 2 GB.
  bool separatesWeights = false;
  /// Describes the model on standard output, and writes no file.
  bool printsInfo = false;
  KeptTensors kept = KeptTensors::None;
  /// On standard output, a line each second.
  bool printsProgress = false;
  /// Gets the path of each file that was read, each ended by a null character.
  /// None if empty.
  std::string inputList;
};

/// Writes all of the job's files, or prints errors and writes none.
mlir::LogicalResult compile(const CompileJob &job);

} // namespace nn

#endif // NN_COMPILER_COMPILE_H
