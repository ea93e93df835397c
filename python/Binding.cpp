// The C API as nn_mlir._runtime.

#include "Call.h"

#include "nn/Runtime/Device/Faults.h"
#include "nn/Runtime/runtime.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>

#include <span>

namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T *)>;

template <typename T>
Owned<T> create(auto function, auto argument, void (*free)(T *)) {
  T *created = nullptr;
  check(function(argument, &created));
  return {created, free};
}

nb::tuple toTuple(const nn_tensor_info &tensor) {
  nb::list dimNames;
  for (uint32_t axis = 0; axis < tensor.rank; ++axis)
    dimNames.append(decode(tensor.dim_names ? tensor.dim_names[axis] : ""));
  return nb::make_tuple(decode(tensor.name), decode(tensor.signature_name),
                        nn_dtype_name(tensor.dtype),
                        std::vector(tensor.dims, tensor.dims + tensor.rank),
                        tensor.scale, tensor.zero_point, dimNames);
}

nb::list describePorts(const nn_model *model,
                       decltype(nn_model_describe_input) describe,
                       uint32_t count) {
  nb::list ports;
  for (uint32_t i = 0; i < count; ++i)
    ports.append(toTuple(ask<nn_tensor_info>(describe, model, i)));
  return ports;
}

nb::list describeSteps(const nn_model *model, uint32_t count) {
  nb::list steps;
  for (uint32_t i = 0; i < count; ++i) {
    auto step = ask<nn_step_info>(nn_model_describe_step, model, i);
    steps.append(nb::make_tuple(
        decode(step.device),
        std::vector<std::string>(step.ops, step.ops + step.op_count)));
  }
  return steps;
}

struct Compilation {
  explicit Compilation(const nb::bytes &path)
      : library(create(nn_library_open, path.c_str(), nn_library_close)),
        model(nn_library_model(library.get())),
        info(ask<nn_model_info>(nn_model_describe, model)),
        handle(create(nn_compilation_create, model, nn_compilation_free)) {}

  /// Each one's name, inputs, outputs and steps.
  nb::list describeEntries() const {
    nb::list entries;
    for (uint32_t i = 0; i < info.entry_count; ++i) {
      const nn_model *entry = nullptr;
      check(nn_model_get_entry(model, i, &entry));
      auto own = ask<nn_model_info>(nn_model_describe, entry);
      entries.append(nb::make_tuple(
          nb::bytes(own.entry),
          describePorts(entry, nn_model_describe_input, own.input_count),
          describePorts(entry, nn_model_describe_output, own.output_count),
          describeSteps(entry, own.step_count)));
    }
    return entries;
  }

  /// The library, and the name and contents of its weights file.
  nb::tuple getFiles() const {
    auto files = ask<nn_library_info>(nn_library_describe, library.get());
    return nb::make_tuple(
        nb::bytes(files.file, files.file_bytes), nb::bytes(info.weights_file),
        nb::bytes(files.weights_file, files.weights_file_bytes));
  }

  Owned<nn_library> library;
  const nn_model *model;
  nn_model_info info;
  Owned<nn_compilation> handle;
};

struct Execution {
  explicit Execution(const Compilation &compilation)
      : handle(create(nn_execution_create, compilation.handle.get(),
                      nn_execution_free)) {}

  nn_report getReport() const {
    return ask<nn_report>(nn_execution_report, handle.get());
  }

  nb::list reportSteps() const {
    nb::list steps;
    for (uint32_t i = 0, count = getReport().step_count; i < count; ++i) {
      auto step =
          ask<nn_step_report>(nn_execution_report_step, handle.get(), i);
      nb::list ops;
      for (const char *op : std::span(step.ops, step.op_count))
        ops.append(decode(op));
      steps.append(nb::make_tuple(decode(step.device), nb::tuple(ops),
                                  decode(step.ran_on), decode(step.cause)));
    }
    return steps;
  }

  int64_t getStateLength() const {
    int64_t length = 0;
    check(nn_execution_state_length(handle.get(), &length));
    return length;
  }

  nb::bytes saveState() const {
    size_t size = 0;
    (void)nn_execution_save_state(handle.get(), nullptr, 0, &size);
    nb::bytes saved(nullptr, size);
    check(nn_execution_save_state(
        handle.get(), const_cast<void *>(saved.data()), size, &size));
    return saved;
  }

  Owned<nn_execution> handle;
};

/// A C function as a method. Texts are bytes, and enums are integers.
template <typename Class, typename... Arguments>
auto method(auto function) {
  return [function](Class &self, const Arguments &...arguments) {
    auto toC = [](const auto &value) {
      if constexpr (requires { value.c_str(); })
        return value.c_str();
      else
        return value;
    };
    check(function(self.handle.get(), toC(arguments)...));
  };
}

} // namespace

NB_MODULE(_runtime, module) {
  // Daemon threads and tracebacks rightly keep models until the end.
  nb::set_leak_warnings(false);
  nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  nb::exception<ArgumentError> argumentError(
      module, "ArgumentError",
      nb::make_tuple(error, nb::handle(PyExc_ValueError)));

  nb::dict faults;
  for (const nn::runtime::FaultKind &fault : nn::runtime::faultKinds)
    faults[fault.name] = int(fault.code);
  module.attr("FAULTS") = faults;

  using C = Compilation;
  using nb::bytes;
  nb::class_<C>(module, "Compilation")
      .def(nb::init<const bytes &>())
      .def("entries", &C::describeEntries)
      .def("has_state", [](C &self) { return self.info.state_count > 0; })
      .def("files", &C::getFiles)
      .def("set_mode",
           [](C &self, int mode) {
             check(nn_compilation_set_mode(self.handle.get(), nn_mode(mode)));
           })
      .def("inject_fault",
           [](C &self, int fault, uint32_t step) {
             check(nn_compilation_inject_fault(self.handle.get(),
                                               nn_fault(fault), step));
           })
      .def("set_cache_directory",
           [](C &self, const bytes &folder) {
             check(nn_compilation_set_cache_directory(
                 self.handle.get(), folder.c_str(), nullptr, 0));
           })
      .def("set_threads", method<C, uint32_t>(nn_compilation_set_threads))
      .def("set_cache_limit",
           method<C, uint64_t>(nn_compilation_set_cache_limit))
      .def("fix_plan", method<C>(nn_compilation_fix_plan))
      .def("disable_isolation", method<C>(nn_compilation_disable_isolation))
      .def("disable_result_checks",
           method<C>(nn_compilation_disable_result_checks))
      .def("set_driver_library",
           method<C, bytes, bytes>(nn_compilation_set_driver_library))
      .def("set_step_timeout",
           method<C, uint64_t>(nn_compilation_set_step_timeout))
      .def("set_result_checks",
           method<C, double>(nn_compilation_set_result_checks))
      .def("finish", method<C>(nn_compilation_finish),
           nb::call_guard<nb::gil_scoped_release>());

  using E = Execution;
  nb::class_<Call>(module, "Call")
      .def(
          "__init__",
          [](Call *self, E &execution, const C &compilation, uint32_t index) {
            const nn_model *entry = nullptr;
            check(nn_model_get_entry(compilation.model, index, &entry));
            new (self) Call(execution.handle.get(), entry);
          },
          nb::keep_alive<1, 2>())
      .def("run", &Call::run)
      .def("run_into", &Call::runInto);

  nb::class_<E>(module, "Execution")
      .def(nb::init<const C &>())
      .def("fallback", [](E &self) { return self.getReport().fallback; })
      .def("plan",
           [](E &self) {
             nn_report report = self.getReport();
             return nb::make_tuple(report.plan, decode(report.cause));
           })
      .def("steps", &E::reportSteps)
      .def("set_loop_timeout",
           method<E, uint64_t>(nn_execution_set_loop_timeout))
      .def("set_entry", method<E, bytes>(nn_execution_set_entry))
      .def("state_length", &E::getStateLength)
      .def("truncate_state", method<E, int64_t>(nn_execution_truncate_state))
      .def("save_state", &E::saveState)
      .def("restore_state",
           [](E &self, const bytes &saved) {
             check(nn_execution_restore_state(self.handle.get(), saved.data(),
                                              saved.size()));
           })
      .def("copy_state",
           [](E &self, const E &source) {
             check(nn_execution_copy_state(self.handle.get(),
                                           source.handle.get()));
           })
      .def("reset_state", method<E>(nn_execution_reset_state));
}
