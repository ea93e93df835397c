"""Drivers are asked which ops they take, and those that opt in get dynamic sizes."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import REPOSITORY, onnx_text, reference_driver, tools
from support.onnx_text import floats, ints
from support.reference_driver import FLAG, write_device_file

X = floats(1, 2, 12, 12)
PER_OP = "--policy", "per-op"
CONV = "nn.conv2d"


@pytest.fixture
def model(tmp_path):
    """Three convolutions, of which the middle one is 7x7."""
    text = """
    net (float[1, 2, 12, 12] x) => (float[1, 2, 12, 12] y) {
        [first] a = Conv <pads = [1, 1, 1, 1]> (x, small)
        [wide] b = Conv <pads = [3, 3, 3, 3]> (a, large)
        [last] y = Conv <pads = [2, 2, 2, 2]> (b, middling)
    }"""
    sizes = {"small": 3, "middling": 5, "large": 7}
    weights = {name: floats(2, 2, size, size) / size**2 for name, size in sizes.items()}
    return onnx_text.write(text, tmp_path, **weights)


def places_of_convolutions(report):
    return [step["ran_on"] for step in report["steps"] for op in step["ops"] if op == CONV]


def run_and_compare(model, inputs, *options):
    run = tools.run_model(model, inputs, *options)
    onnx_text.assert_same(run.outputs, onnx_text.run_reference(model, inputs))
    return run.report


def explain(model, devices, *options):
    command = tools.BUILD / "bin/nn-compile", model, "-o", model.with_suffix(".o"), "--explain"
    command += *tools.NATIVE, *PER_OP, "--devices", devices, *options
    return subprocess.run(command, capture_output=True, text=True, check=True)


def test_a_refused_convolution_leaves_its_neighbours_on_the_device(model, tmp_path):
    devices = write_device_file(tmp_path, options={"largest_filter": 5})
    report = run_and_compare(model, [X], "--devices", devices, *FLAG, *PER_OP, "--no-fallback")
    assert places_of_convolutions(report) == ["npu", "cpu", "npu"]
    assert report["fallback"] == "none"


def test_a_rule_keeps_it_off_without_asking(model, tmp_path):
    rule = {"name": "*", "shapes": {"filter": [{"max": 5}, {"max": 5}]}}
    devices = write_device_file(tmp_path, ops=[rule], options={"largest_filter": 5})
    library = onnx_text.build(model, "--devices", devices, *PER_OP)
    run = tools.run_model(library, [X], *FLAG, "--no-fallback")
    onnx_text.assert_same(run.outputs, onnx_text.run_reference(model, [X]))
    assert places_of_convolutions(run.report) == ["npu", "cpu", "npu"]


def test_the_explanation_has_the_reason_but_not_what_the_driver_prints(model, tmp_path):
    devices = write_device_file(tmp_path, options={"largest_filter": 5, "bug": "talks when asked"})
    process = explain(model, devices, *FLAG)
    (line,) = (line for line in process.stdout.splitlines() if "refuses" in line)
    assert "wide" in line
    assert "npu refuses it: filters are at most 5x5" in line
    assert ("thinking" in process.stdout, "thinking" in process.stderr) == (False, True)


def test_python_asks(nn, model, tmp_path):
    devices = write_device_file(tmp_path, options={"largest_filter": 5})
    drivers = {"reference": reference_driver.LIBRARY}
    # Without fallback, a step that the driver cannot prepare would be an error.
    loaded = nn.compile(
        model, devices=devices, drivers=drivers, mode="no-fallback", policy="per-op"
    )
    onnx_text.assert_same(list(loaded.run(X)), onnx_text.run_reference(model, [X]))
    write_device_file(tmp_path, options={"absent": True})
    with pytest.warns(UserWarning, match="it is unplugged"):
        nn.compile(model, devices=devices, drivers=drivers)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"bug": "crashes when asked"}, "ended without an answer: Aborted"),
        ({"bug": "fails when asked"}, "check_ops failed: it is not in the mood"),
        ({"bug": "miscounts when asked"}, "refused a node that the graph lacks"),
        ({"absent": True}, "cannot open the device: it is unplugged"),
        ({"colour": "red"}, "there is no option colour"),
        pytest.param({"bug": "hangs when asked"}, "no answer in 10 s", marks=pytest.mark.long),
    ],
)
def test_without_an_answer_the_rules_decide(model, tmp_path, options, cause):
    devices = write_device_file(tmp_path, options=options | {"largest_filter": 5})
    process = explain(model, devices, *FLAG)
    assert "only its rules decide what device 'npu' gets" in process.stderr
    assert cause in process.stderr
    assert "step 0 on npu" in process.stdout
    assert "step 1" not in process.stdout


def test_mistakes_in_the_flag_are_named(model, tmp_path):
    devices = write_device_file(tmp_path)
    assert "missing.so" in explain(model, devices, "--driver", "reference=missing.so").stderr
    assert "no device has the driver 'x'" in explain(model, devices, "--driver", "x=y.so").stderr
    assert "NAME=FILE, not 'x'" in onnx_text.refusal(onnx_text.build, model, "--driver", "x")


def test_a_driver_with_the_shorter_table_is_not_asked(model, tmp_path):
    source, library = Path(__file__).with_name("older_driver.c"), tmp_path / "older.so"
    flags = "-shared", "-fPIC", f"-I{REPOSITORY / 'include'}", "-Wl,--no-as-needed"
    tools.command("cc", *flags, source, reference_driver.LIBRARY, "-o", library)
    devices = write_device_file(tmp_path, driver="older", options={"bug": "crashes when asked"})
    flag = "--driver", f"older={library}"
    assert explain(model, devices, *flag).stderr == ""
    report = run_and_compare(model, [X], "--devices", devices, *flag, *PER_OP, "--no-fallback")
    assert places_of_convolutions(report) == ["npu"] * 3


def test_a_driver_that_opts_in_gets_dynamic_sizes(tmp_path):
    text = """
    net (float[n, 2, h, w] x) => (float[n, ?] y) {
        a = Conv <strides = [2, 1], pads = [1, 1, 1, 1]> (x, filter)
        b = Slice (a, one, end, three)
        c = Concat <axis = 2> (b, b)
        d = Flatten (c)
        y = Softmax (d)
    }"""
    constants = {"one": ints([1]), "end": ints([-1]), "three": ints([3])}
    model = onnx_text.write(text, tmp_path, filter=floats(3, 2, 3, 3), **constants)
    for payload, place in ("graph", "cpu"), ("dynamic-graph", "npu"):
        devices = write_device_file(tmp_path, payload=payload)
        library = onnx_text.build(model, "--devices", devices, *FLAG, *PER_OP)
        for x in floats(1, 2, 5, 4), floats(3, 2, 8, 7):
            run = tools.run_model(library, [x], *FLAG, "--no-fallback")
            onnx_text.assert_same(run.outputs, onnx_text.run_reference(model, [x]))
            assert {step["ran_on"] for step in run.report["steps"]} == {place}


def test_ops_inside_a_branch_are_asked_about(tmp_path):
    text = """
    net (bool wanted, float[1, 2, 12, 12] x) => (float[1, 2, 12, 12] y) {
        y = If (wanted) <
            then_branch = yes () => (float[1, 2, 12, 12] b) {
                a = Conv <pads = [1, 1, 1, 1]> (x, small)
                b = Conv <pads = [3, 3, 3, 3]> (a, large)
            },
            else_branch = no () => (float[1, 2, 12, 12] c) { c = Neg (x) }>
    }"""
    weights = {"small": floats(2, 2, 3, 3) / 9, "large": floats(2, 2, 7, 7) / 49}
    model = onnx_text.write(text, tmp_path, **weights)
    devices = write_device_file(tmp_path, options={"largest_filter": 5})
    flags = "--devices", devices, *FLAG, *PER_OP, "--no-fallback"
    report = run_and_compare(model, [np.array(True), X], *flags)
    assert places_of_convolutions(report) == ["npu", "cpu"]
