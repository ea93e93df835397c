"""Every driver passes the conformance suite, and the oneDNN plug-in runs real models."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from Models.test_goldens import checked_report, device_steps
from support import CONVERTED, REPOSITORY, packages, tools
from support.goldens import assert_close
from support.tflite_writer import Model
from TFLite.op_cases import write_cases

DEVICES = REPOSITORY / "examples/devices"
ONEDNN = DEVICES / "onednn.json"
# A device file for each driver that is in the runtime's archive.
BUILT_IN = [
    "sim-conv.json",
]
PLACES = pytest.mark.parametrize("place", [("--in-process",), ()], ids=["in_process", "isolated"])


@pytest.fixture(autouse=True)
def _openmp_does_not_spin(monkeypatch):
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")


@pytest.fixture(scope="module")
def plug_in(tmp_path_factory):
    """Built outside the tree, from the installed headers."""
    packages.need_debians("oneDNN")
    folder = tmp_path_factory.mktemp("onednn")
    prefix, build = folder / "prefix", folder / "build"
    source = shutil.copytree(REPOSITORY / "examples/onednn", folder / "source")
    tools.command("cmake", "--install", tools.BUILD, "--component", "headers", "--prefix", prefix)
    cmake = *tools.with_ccache(folder), "cmake"
    tools.command(*cmake, "-GNinja", "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    tools.command(*cmake, "--build", build)
    return build / "libnn_onednn.so"


@pytest.fixture
def onednn(plug_in):
    return "--driver", f"onednn={plug_in}"


def check_driver(*arguments):
    """The rules that the driver passes, and those that it breaks."""
    process = subprocess.run(
        [tools.BUILD / "bin/nn-check-driver", *arguments], capture_output=True, text=True
    )
    print(process.stdout, process.stderr)
    passed, broken = (
        {line.split()[3].rstrip(",") for line in process.stdout.splitlines() if mark in line}
        for mark in ("[       OK ]", "[  FAILED  ]")
    )
    assert process.returncode == bool(broken)
    return passed, broken


def everywhere(rule):
    return {f"Driver.{rule}/InProcess", f"Driver.{rule}/Isolated"}


def assert_conforms(*arguments, sweep=False):
    passed, broken = check_driver(*arguments, *([] if sweep else ["--no-sweep"]))
    assert not broken
    assert passed > everywhere("StepsMatchTheCpuAndLeaveTheirInputs")
    return passed


@pytest.mark.parametrize("devices", BUILT_IN)
def test_a_built_in_driver_conforms(devices, is_long):
    assert_conforms(DEVICES / devices, *([] if is_long else ["--type", "float32"]), sweep=True)


def test_the_plug_in_conforms(onednn, tmp_path):
    """With dynamic sizes too, and with only its own answers to say which ops it takes."""
    described = json.loads(ONEDNN.read_text())
    claimed = described["devices"][0]["ops"]
    described["devices"][0] |= {"ops": ["*"], "payload": "dynamic-graph"}
    (tmp_path / "all.json").write_text(json.dumps(described))
    passed = assert_conforms(tmp_path / "all.json", *onednn, sweep=True)
    swept = {name.removeprefix("Sweep/onednn.") for name in passed if name.startswith("Sweep")}
    assert swept == set(claimed)


@pytest.mark.parametrize(
    ("defect", "rule"),
    [
        ("ignores options", "NamesAnUnknownOption"),
        ("supports anything", "DoesNotSupportAForeignPayload"),
        ("copies half", "StepsMatchTheCpuAndLeaveTheirInputs"),
        ("gets one element wrong", "StepsMatchTheCpuAndLeaveTheirInputs"),
        ("writes its input", "StepsMatchTheCpuAndLeaveTheirInputs"),
        ("keeps the payload", "StepsMatchTheCpuAndLeaveTheirInputs"),
    ],
)
def test_a_broken_driver_fails(defect, rule, plug_in, compiled, tmp_path, monkeypatch):
    here, library = Path(__file__).parent, tmp_path / "broken.so"
    include = f"-I{REPOSITORY / 'include'}"
    tools.command("cc", "-shared", "-fPIC", include, here / "broken_driver.c", "-o", library)
    monkeypatch.setenv("SOUND_DRIVER", str(plug_in))
    monkeypatch.setenv("DEFECT", defect)
    model = compiled(CONVERTED / "mobile_float32.tflite", "--devices", ONEDNN)
    passed, broken = check_driver(ONEDNN, "--driver", f"onednn={library}", "--no-sweep", model)
    assert broken >= everywhere(rule)
    assert passed >= everywhere("DescribesItself")


@PLACES
@pytest.mark.parametrize(
    "name", ["resnet8_f32", "blazeface_fp16", "selfie_segmentation_fp16", "ultraface_rfb320"]
)
def test_the_plug_in_runs_a_model_to_its_goldens(name, place, onednn, golden, compiled):
    model = golden(name)
    library = compiled(model.path, "--cpu", "native", "--devices", ONEDNN, "--policy", "per-op")
    report = checked_report(model, library, *onednn, *place, "--no-fallback", "--repeat", 2)
    assert device_steps(report)
    for step in report["steps"]:
        assert step["ran_on"] == "onednn" or "nn.conv2d" not in step["ops"]


@pytest.mark.parametrize(
    "op",
    [
        *["CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "BATCH_MATMUL"],
        *["AVERAGE_POOL_2D", "MAX_POOL_2D", "ADD", "MUL", "SOFTMAX", "LOGISTIC", "RELU6"],
    ],
)
def test_the_plug_in_matches_litert(op, seed, onednn, tmp_path):
    cases = write_cases(op, f"onednn {seed}", tmp_path / "model.tflite", only_float32=True)
    run = tools.run_model(cases.path, cases.inputs, "--devices", ONEDNN, *onednn, "--no-fallback")
    assert device_steps(run.report)
    cases.check(run.outputs, cases.expected_outputs())


def write_mish(path):
    model = Model()
    graph = model.add_graph()
    x = graph.input([2, 7])
    graph.output(graph.op("Mish", [graph.op("ADD", [x, x])], result=graph.tensor([2, 7])))
    return model.save(path)


@PLACES
def test_the_plug_in_has_a_custom_op(place, onednn, tmp_path):
    x = np.linspace(-3, 3, 14, dtype=np.float32).reshape(2, 7)
    model = write_mish(tmp_path / "mish.tflite")
    run = tools.run_model(model, [x], "--devices", ONEDNN, *onednn, *place, "--fixed-plan")
    assert [step["ran_on"] for step in run.report["steps"]] == ["onednn", "onednn-custom"]
    assert_close(run.outputs[0], 2 * x * np.tanh(np.log1p(np.exp(2 * x))), 1e-6, 1e-5, "Mish")


def test_the_custom_op_conforms(onednn, tmp_path):
    assert_conforms(ONEDNN, *onednn, write_mish(tmp_path / "mish.tflite"))


def test_an_op_that_the_plug_in_lacks_falls_back_by_name(onednn, tmp_path):
    described = json.loads(ONEDNN.read_text())
    described["devices"][0]["ops"] = ["*"]
    (tmp_path / "all.json").write_text(json.dumps(described))
    cases = write_cases("EXP", "onednn", tmp_path / "model.tflite", only_float32=True)
    flags = "--devices", tmp_path / "all.json", "--policy", "per-op"
    asked = tools.tool(
        "nn-compile", cases.path, "-o", tmp_path / "m.o", *flags, *onednn, "--explain"
    )
    assert "onednn refuses it: the driver has no such op" in asked
    unasked = tools.compile_model(cases.path, tmp_path / "m.so", *flags)
    run = tools.run_model(unasked, cases.inputs, *onednn)
    assert "nn.exp: the driver has no such op" in run.report["steps"][0]["cause"]
    cases.check(run.outputs, cases.expected_outputs())
