"""nn-check-driver's sweep passes a right driver, and names what a wrong one gets wrong."""

import re
import subprocess

import pytest

from support import REPOSITORY, tools
from support.reference_driver import FLAG, TYPES, write_device_file

# Each bug, with an op and a type that it strikes, and what the first case to show it must have.
BUGS = {
    "a constant for exp": ("exp", "float32", ""),
    "groups ignored": ("conv2d", "float32", r"\[1, 8, 11, 6\], constant float32\[10, 3, 3, 3\]"),
    "batch ignored": ("max_pool2d", "float32", r"\[3, 8, 11, 3\]"),
    "relu6 unclamped": ("add", "float32", "activation relu6"),
    "strides swapped": ("avg_pool2d", "float32", r"strides \[2, 1\]"),
    "top and left padding swapped": ("depthwise_conv2d", "float32", r"padding \[2, 0, 1, 2\]"),
    "relu1 starts at 0": ("mul", "float32", "activation relu1"),
    "dilations ignored": ("depthwise_conv2d", "float32", r"dilations \[2, 2\]"),
    "channel multiplier interleaved": ("depthwise_conv2d", "float32", r"\[1, 3, 3, 15\]"),
    "filter flipped": ("transpose_conv2d", "float32", ""),
    "bias ignored": ("matmul", "float32", r"constant float32\[5\]"),
    "transpose_rhs ignored": ("matmul", "float32", "transpose_rhs"),
    "depth's remainder dropped": ("matmul", "float32", r"\[4, 131\]"),
    "maximum starts at 0": ("max_pool2d", "float32", ""),
    "average counts padding": ("avg_pool2d", "float32", r"padding \[1, 1, 1, 1\]"),
    "softmax on the last axis": ("softmax", "float32", "axis 0"),
    "epsilon fixed": ("layer_norm", "float32", "epsilon 2.5"),
    "only the first axis reduced": ("reduce", "float32", r"axes \[1, 2\]"),
    "permutation inverted": ("transpose", "float32", r"permutation \[2, 0, 1\]"),
    "only two inputs joined": ("concat", "float32", r"\[2, 3, 5\] axis"),
    "never backwards": ("slice", "float32", r"strides \[-1"),
    "reflection repeats the edge": ("pad", "float32", "reflect"),
    "pad value ignored": ("pad", "float32", r"constant float32\[\]"),
    "crashes on wrapped padding": ("pad", "float32", "wrap.*SIGABRT"),
    "smaller operand goes second": ("sub", "float32", r"sub float32\[5\], "),
    "gelu never approximate": ("gelu", "float32", "approximate"),
    "sizes never grow": ("tanh", "float32", r"\[\?, \?, 5\] on float32\[5x6x5\]"),
    "quotient rounded down": ("div", "int32", "int32"),
    "zero point ignored": ("dequantize", "uint8", "quantised uint8"),
    "one scale for all channels": ("matmul", "int8", "per-channel int8"),
    "no saturation": ("quantize", "float32", "-> quantised int8"),
    "refuses nothing": ("conv2d", "float32", r"\[5, 7, 7, 3\].*filters are at most 5x5"),
}


def check(devices, *arguments):
    command = tools.BUILD / "bin/nn-check-driver", devices, *FLAG, *arguments
    process = subprocess.run(command, capture_output=True, text=True)
    print(process.stdout, process.stderr)
    return process


def count_cases(process):
    """By op, of those that passed."""
    assert process.returncode == 0
    found = re.findall(r"(\d+) cases\n\[ +OK \] Sweep/npu\.nn\.(\w+)", process.stdout)
    return {op: int(count) for count, op in found}


@pytest.mark.long(unless=lambda kind: kind == "float32")
@pytest.mark.parametrize("kind", TYPES)
def test_the_right_driver_passes(kind, tmp_path):
    devices = write_device_file(tmp_path, payload="dynamic-graph")
    process = check(devices, "--type", kind, "--gtest_filter=Sweep*")
    # Only quantize takes floats alone, and only dequantize takes none.
    assert len(count_cases(process)) == (17 if kind == "int32" else 34)


def test_the_right_driver_passes_on_integers(tmp_path):
    flags = "--op", "nn.div", "--op", "nn.matmul", "--op", "nn.dequantize"
    process = check(write_device_file(tmp_path), *flags, "--type", "int8", "--type", "int32")
    assert count_cases(process).keys() == {"div", "matmul", "dequantize"}


@pytest.mark.parametrize("bug", BUGS)
def test_a_bug_is_caught_and_its_case_named(bug, tmp_path):
    op, kind, case = BUGS[bug]
    options = {"bug": bug, "largest_filter": 5}
    devices = write_device_file(tmp_path, payload="dynamic-graph", options=options)
    process = check(devices, "--op", f"nn.{op}", "--type", kind)
    assert process.returncode == 1
    first = re.search(rf"(?m)^nn\.{op} .*", process.stdout)
    assert re.search(case, first[0])
    assert f"[  FAILED  ] Sweep/npu.nn.{op}" in process.stdout


def test_the_table_has_every_bug():
    sources = (REPOSITORY / "test/Conformance/Reference").glob("*.cpp")
    found = {name for path in sources for name in re.findall(r'bug\("(.*?)"\)', path.read_text())}
    assert {name for name in found if not name.endswith("when asked")} == BUGS.keys()


def test_a_driver_that_cannot_be_asked_fails(tmp_path):
    devices = write_device_file(tmp_path, options={"bug": "crashes when asked"})
    process = check(devices, "--op", "nn.exp")
    assert process.returncode == 1
    assert "its driver cannot be asked" in process.stderr


def test_cases_have_the_values_that_only_the_rules_name(tmp_path):
    sixes = {"multiple_of": 6}
    shapes = {"filter": [9, 2], "inputs": [[1, None, None, sixes]], "output": [*[None] * 3, sixes]}
    rule = {"name": "nn.conv2d", "attributes": {"strides": [[4, 3]]}, "shapes": shapes}
    flags = "--op", "nn.conv2d", "--type", "float32"
    assert count_cases(check(write_device_file(tmp_path, ops=[rule]), *flags))["conv2d"] > 10
    process = check(
        write_device_file(tmp_path, ops=[rule], options={"bug": "bias ignored"}), *flags
    )
    assert re.search(r"float32\[\d+, 9, 2, \d+\].* strides \[4, 3\]", process.stdout)


def test_what_a_device_does_not_claim_is_not_held_against_it(tmp_path):
    """Nor does it matter that the device is slow, or takes no op of the kit's models."""
    rule = {"name": "nn.div", "attributes": {"activation": ["none", "relu"]}}
    devices = write_device_file(tmp_path, time=3, ops=[rule], options={"bug": "relu6 unclamped"})
    process = check(devices, "--type", "float32")
    assert count_cases(process).keys() == {"div"}
    assert "OK ] Driver.StepsMatchTheCpuAndLeaveTheirInputs/Isolated" in process.stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--op", "exp"], "--op needs a name such as nn.conv2d, not 'exp'"),
        (["--op", "nn.exp", "--type", "f32"], "--type needs a name such as float32, not 'f32'"),
        (["--op", "nn.cumsum"], "no device takes a case of these ops"),
    ],
)
def test_a_filter_that_leaves_nothing_is_an_error(flags, message, tmp_path):
    process = check(write_device_file(tmp_path), *flags)
    assert process.returncode == 1
    assert message in process.stderr
