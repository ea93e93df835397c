#ifndef NN_PYTHON_CALL_H
#define NN_PYTHON_CALL_H

#include "Errors.h"

#include <algorithm>
#include <span>
#include <vector>

/// Runs one entry on NumPy arrays. It is all of a usual call, which is to add
/// only microseconds.
class Call {
public:
  Call(nn_execution *execution, const nn_model *entry) : execution(execution) {
    nb::module_ numpy = nb::module_::import_("numpy");
    arrayType = numpy.attr("ndarray");
    empty = numpy.attr("empty");
    auto describe = [&](auto function, uint32_t index) {
      auto tensor = ask<nn_tensor_info>(function, entry, index);
      Port port{numpy.attr("dtype")(nn_dtype_name(tensor.dtype)),
                tensor.bytes == NN_DYNAMIC,
                {},
                {}};
      port.setShape({tensor.dims, tensor.rank});
      return port;
    };
    auto info = ask<nn_model_info>(nn_model_describe, entry);
    for (uint32_t i = 0; i < info.input_count; ++i)
      inputs.push_back(describe(nn_model_describe_input, i));
    for (uint32_t i = 0; i < info.output_count; ++i)
      outputs.push_back(describe(nn_model_describe_output, i));
    views.reserve(inputs.size() + outputs.size());
  }

  /// Gives new arrays. If the inputs are not arrays that the runtime can read
  /// as they are, it gives None, or fails if they have been converted already.
  nb::object run(const nb::tuple &arrays, bool areConverted) {
    Releaser releaser{views};
    if (!bindInputs(arrays)) {
      if (areConverted)
        check(NN_INVALID_ARGUMENT);
      return nb::none();
    }
    nb::list results;
    for (uint32_t i = 0; i < outputs.size(); ++i)
      results.append(bindOutput(i, outputs[i].make(empty)));
    check(nn_execution_hold_outputs(execution, true));
    execute();
    for (uint32_t i = 0; i < outputs.size(); ++i) {
      Port &port = outputs[i];
      if (!port.isDynamic)
        continue;
      auto made =
          ask<nn_tensor_info>(nn_execution_describe_output, execution, i);
      if (std::ranges::equal(port.dims, std::span(made.dims, made.rank)))
        continue;
      // The next run will probably give this shape too, and then writes in
      // place.
      port.setShape({made.dims, made.rank});
      const void *data = nullptr;
      check(nn_execution_get_output(execution, i, &data));
      nb::object array = port.make(empty);
      std::copy_n(static_cast<const char *>(data), made.bytes,
                  static_cast<char *>(viewToWrite(array).buf));
      results[i] = array;
    }
    return results;
  }

  /// Both have been checked. Gives the outputs' shapes.
  nb::list runInto(const nb::tuple &arrays, const nb::tuple &destinations) {
    Releaser releaser{views};
    if (!bindInputs(arrays))
      check(NN_INVALID_ARGUMENT);
    for (uint32_t i = 0; i < outputs.size(); ++i)
      bindOutput(i, destinations[i]);
    check(nn_execution_hold_outputs(execution, false));
    execute();
    nb::list shapes;
    for (uint32_t i = 0; i < outputs.size(); ++i) {
      auto made =
          ask<nn_tensor_info>(nn_execution_describe_output, execution, i);
      outputs[i].setShape({made.dims, made.rank});
      shapes.append(outputs[i].shape);
    }
    return shapes;
  }

private:
  struct Port {
    void setShape(std::span<const int64_t> sizes) {
      dims.clear();
      nb::list list;
      for (int64_t size : sizes)
        list.append(dims.emplace_back(std::max<int64_t>(size, 0)));
      shape = nb::tuple(list);
    }
    nb::object make(nb::handle empty) const { return empty(shape, dtype); }

    nb::object dtype;
    bool isDynamic;
    /// A dynamic output's are the last run's.
    std::vector<int64_t> dims;
    nb::object shape;
  };

  struct Releaser {
    ~Releaser() {
      for (Py_buffer &view : views)
        PyBuffer_Release(&view);
      views.clear();
    }
    std::vector<Py_buffer> &views;
  };

  /// It keeps the array's memory in place until the call ends. Null after a
  /// Python error.
  Py_buffer *view(nb::handle array, int flags) {
    Py_buffer buffer;
    if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_C_CONTIGUOUS | flags))
      return nullptr;
    return &views.emplace_back(buffer);
  }

  Py_buffer &viewToWrite(nb::handle array) {
    Py_buffer *buffer = view(array, PyBUF_WRITABLE);
    if (!buffer)
      throw nb::python_error();
    return *buffer;
  }

  bool bindInputs(const nb::tuple &arrays) {
    if (arrays.size() != inputs.size())
      return false;
    for (uint32_t i = 0; i < inputs.size(); ++i) {
      nb::handle array = arrays[i];
      if (!array.type().is(arrayType) ||
          !nb::getattr(array, dtypeName).equal(inputs[i].dtype))
        return false;
      Py_buffer *buffer = view(array, 0);
      if (!buffer) {
        PyErr_Clear();
        return false;
      }
      std::vector<int64_t> &dims = inputs[i].dims;
      dims.assign(buffer->shape, buffer->shape + buffer->ndim);
      if (nn_execution_set_input_shape(execution, i, dims.data(),
                                       dims.size()) ||
          nn_execution_set_input(execution, i, buffer->buf, buffer->len))
        return false;
    }
    return true;
  }

  nb::object bindOutput(uint32_t index, nb::object array) {
    Py_buffer &buffer = viewToWrite(array);
    check(nn_execution_set_output(execution, index, buffer.buf, buffer.len));
    return array;
  }

  void execute() {
    nb::gil_scoped_release release;
    nn_status status = nn_execution_run(execution);
    check(status == NN_OUTPUT_TOO_SMALL ? NN_INVALID_ARGUMENT : status);
  }

  nn_execution *execution;
  nb::object arrayType, empty,
      dtypeName = nb::steal(PyUnicode_InternFromString("dtype"));
  std::vector<Port> inputs, outputs;
  std::vector<Py_buffer> views;
};

#endif // NN_PYTHON_CALL_H
