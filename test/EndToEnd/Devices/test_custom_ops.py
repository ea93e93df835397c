"""An unknown custom op runs on the device that claims it, and nowhere else."""

import json
from pathlib import Path

import numpy as np
import pytest

from support import goldens, tools
from support.tflite_writer import Model, Quantization

WEIGHTS = np.array([1, -2, 0.5, 3], np.float32)


def write_model(path, *more_ops):
    """Two Mix ops in a row, as custom_driver.c defines them, between ops for the CPU."""
    model = Model()
    graph = model.add_graph()
    weights = graph.constant((WEIGHTS * 2 + 5).astype(np.int8), None, Quantization([0.5], [5]))
    y = graph.op("NEG", [graph.input([4])])
    for index, shift in enumerate([7, 9]):
        results = [graph.tensor([4], name=f"mix{index}"), graph.tensor([1])]
        graph.add_op("Mix", [y, None, weights], results, bytes([0, shift]))
        y, total = results
    for op in more_ops:
        y = graph.op(op, [y], result=graph.tensor([4], name=op.lower()))
    graph.output(total, graph.op("ABS", [y]))
    return model.save(path)


@pytest.fixture
def devices(tmp_path):
    device = {
        "name": "dsp",
        "driver": "mixer",
        "performance": {"float32": {"time": 2, "power": 2}},
        "ops": [{"name": "nn.custom", "attributes": {"name": ["Mix"]}}],
    }
    (tmp_path / "devices.json").write_text(json.dumps({"devices": [device]}))
    return "--devices", tmp_path / "devices.json"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusals(model, *options):
    with pytest.raises(tools.CommandError) as failure:
        tools.compile_model(model, Path("model.o"), *options)
    assert failure.value.status == 1
    return [line.split(": error: ")[1] for line in failure.value.stderr.splitlines()]


def refused_nodes(model, *options):
    return sorted(line.split("'")[1] for line in refusals(model, *options))


def test_a_program_supplies_the_driver(tmp_path, devices):
    model = write_model(tmp_path / "model.tflite")
    tools.compile_model(model, tmp_path / "model.o", "--header", tmp_path / "model.h", *devices)
    sources = [Path(__file__).with_name("custom_driver.c"), tmp_path / "model.o"]
    flags = [f"-I{tmp_path}", "-Wno-unused-parameter"]
    numbers, error = tools.command(
        tools.link_program(tmp_path / "p", *flags, *sources)
    ).splitlines()

    first = -np.array([1, 2, 3, 4]) * WEIGHTS + 7
    assert [float(word) for word in numbers.split()] == [*abs(first * WEIGHTS + 9), first.sum()]
    assert error.startswith("step 2 on 'dsp'")
    assert error.endswith("(the step has no CPU version)")


@pytest.mark.parametrize(
    ("flags", "cause"), [([], "no driver 'mixer'"), (["--cpu-only"], "no CPU version")]
)
def test_it_cannot_run_without_the_driver(tmp_path, devices, flags, cause):
    with pytest.raises(tools.CommandError, match=cause):
        tools.run_model(write_model(tmp_path / "model.tflite"), [], *devices, *flags)


def test_unclaimed_ops_are_listed_with_the_other_bad_nodes(tmp_path, devices):
    model = write_model(tmp_path / "custom.tflite", "Other")
    assert refused_nodes(model) == ["mix0", "other"]
    assert refusals(model)[0].endswith("(the first of 2 nodes)")
    assert refused_nodes(model, *devices) == ["other"]
    model = write_model(tmp_path / "mixed.tflite", "FlexErf", "Other")
    assert refused_nodes(model) == ["flexerf", "mix0", "other"]
    assert refused_nodes(model, *devices) == ["flexerf", "other"]


@pytest.mark.usefixtures("golden")
def test_an_edge_tpu_model_is_refused_with_the_way_out():
    (message,) = refusals(goldens.MANIFEST.parent / "edgetpu_mnist_lstm/model.tflite")
    assert "'edgetpu-custom-op'" in message
    assert "compiled Edge TPU program" in message
    assert "from before edgetpu_compiler" in message
