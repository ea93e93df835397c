"""ONNX's own node tests. A slice runs by default, and all of them with --all-node-tests."""

import re

import pytest

import onnx_node_cases as cases
from nn_testing import tools


def pytest_generate_tests(metafunc):
    runs_all = metafunc.config.getoption("--all-node-tests")
    slices = {
        "case": cases.default_slice(),
        "dynamic_case": [case for case in cases.all_cases() if cases.is_sampled(case, 17)],
    }
    for name, chosen in slices.items():
        if name in metafunc.fixturenames:
            chosen = cases.all_cases() if runs_all else chosen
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
    """Some ops need static sizes, such as a filter's, but what compiles must be right."""
    inputs = dynamic_case.load("input")
    options = [
        f"--input-shape={port.name}={'x'.join('?' * values.ndim)}"
        for port, values in zip(dynamic_case.model.graph.input, inputs, strict=True)
        if not is_short_list(values)
    ]
    try:
        model = tools.compile_model(dynamic_case.path, tmp_path / "m.so", "--cpu=native", *options)
    except tools.CommandError as error:
        assert_refusal(error, "node '")
        pytest.skip("refused with dynamic sizes")
    dynamic_case.check(tools.run_model(model, inputs).outputs)


def is_short_list(values):
    """Such as axes or a shape, whose length decides a rank."""
    return values.dtype == "int64" and values.ndim == 1 and values.size <= 8


def test_nine_in_ten_are_expected_to_pass():
    names = {case.name for case in cases.all_cases()}
    assert set(cases.known_failures()) <= names
    assert len(names) > 1300
    assert len(cases.known_failures()) + len(cases.CORRECTIONS) <= len(names) / 10
