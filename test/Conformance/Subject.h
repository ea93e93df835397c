#ifndef NN_TEST_CONFORMANCE_SUBJECT_H
#define NN_TEST_CONFORMANCE_SUBJECT_H

#include "ModelFile.h"
#include "Runtime/Api/Handles.h"
#include "Runtime/Execution/Devices/DeviceCompilation.h"

namespace nn::conformance {

using Data = std::vector<std::byte>;
using OwnCompilation =
    std::unique_ptr<nn_compilation, decltype(&nn_compilation_free)>;

struct Value {
  std::vector<int64_t> dims;
  Data data;
};

/// Each slot's value after a run on the CPU, from random inputs. A step with
/// no CPU version gives zeros.
using Sample = std::vector<Value>;

/// A compiled model with steps for the driver under test. All of this throws
/// run::Failure.
class Subject {
public:
  explicit Subject(run::Options options);

  /// Still open. It has the plug-in, if there is one.
  OwnCompilation newCompilation(bool isIsolated) const;
  runtime::DriverSource driverOf(uint32_t device, bool isIsolated) const;
  const runtime::DeviceCompilation &reference() const {
    return static_cast<const runtime::DeviceCompilation &>(*finished->shared);
  }
  const runtime::ModelTables &model() const { return reference().model(); }
  const std::string &name() const { return options.model; }

  std::vector<Sample> samples;

private:
  Sample makeSample(unsigned seed) const;

  run::Options options;
  run::Library library;
  OwnCompilation finished;
};

inline std::vector<Subject> subjects;

} // namespace nn::conformance

#endif // NN_TEST_CONFORMANCE_SUBJECT_H
