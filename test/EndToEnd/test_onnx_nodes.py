"""ONNX's own node tests. A slice runs by default, and all of them with --all-node-tests."""

import re

import onnx
import pytest

import onnx_node_cases as cases
from nn_testing import tools


def is_short_list(port):
    """Such as axes or a shape, whose length decides a rank."""
    tensor = port.type.tensor_type
    sizes = [axis.dim_value for axis in tensor.shape.dim]
    return tensor.elem_type == onnx.TensorProto.INT64 and len(sizes) == 1 and sizes[0] <= 8


def has_operands_to_fix(case):
    return len(case.model.graph.node) == 1 and len(case.model.graph.input) > 1


def pytest_generate_tests(metafunc):
    runs_all = metafunc.config.getoption("--all-node-tests")
    passing = [case for case in cases.all_cases() if case.name not in cases.known_failures()]

    def sample(chosen, one_in):
        return [case for case in chosen if runs_all or cases.is_sampled(case, one_in)]

    slices = {
        "case": cases.all_cases() if runs_all else cases.default_slice(),
        "dynamic_case": sample(passing, 17),
        "constant_case": sample(filter(has_operands_to_fix, passing), 13),
    }
    for name, chosen in slices.items():
        if name in metafunc.fixturenames:
            metafunc.parametrize(name, chosen, ids=lambda case: case.name)


def assert_refusal(error, words=""):
    assert error.status == 1, error
    assert re.search(f"error: .*{re.escape(words)}", error.stderr), error


def test_node(case):
    reason = cases.known_failures().get(case.name)
    if reason is None:
        case.check(tools.run_model(case.path, case.load("input")).outputs)
        return
    with pytest.raises(tools.CommandError) as refusal:
        tools.run_model(case.path, case.load("input"))
    assert_refusal(refusal.value, reason)


def test_node_with_dynamic_sizes(dynamic_case, tmp_path):
    """A few ops need a static size, such as a filter's, and must say so."""
    inputs = dynamic_case.load("input")
    options = [
        f"--input-shape={port.name}={'x'.join('?' * values.ndim)}"
        for port, values in zip(dynamic_case.model.graph.input, inputs, strict=True)
        if not is_short_list(port)
    ]
    try:
        model = tools.compile_model(dynamic_case.path, tmp_path / "m.so", "--cpu=native", *options)
    except tools.CommandError as error:
        assert_refusal(error, "with --input-shape")
        return
    dynamic_case.check(tools.run_model(model, inputs).outputs)


def test_node_with_constant_operands(constant_case, tmp_path):
    """Real models hold their axes, shapes and weights as constants, which take other paths."""
    data, *others = constant_case.load("input")
    model = onnx.load(constant_case.path)
    for port, values in zip(model.graph.input[1:], others, strict=True):
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, port.name))
    onnx.save(model, tmp_path / "model.onnx")
    constant_case.check(tools.run_model(tmp_path / "model.onnx", [data]).outputs)


def test_nine_in_ten_are_expected_to_pass():
    names = {case.name for case in cases.all_cases()}
    assert set(cases.known_failures()) <= names
    assert len(names) > 1300
    assert len(cases.known_failures()) + len(cases.CORRECTIONS) <= len(names) / 10
