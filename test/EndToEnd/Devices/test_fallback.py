"""Whatever the graph, the devices and the faults, a run gives the CPU's answer and says how."""

import json
import random

import numpy as np
import pytest

from support import litert, tools
from support.goldens import assert_close
from support.tflite_writer import Model, schema

SHAPE = [1, 3, 3, 4]
# Each keeps the shape. The values are the names in a device file.
OPS = {
    "ADD": "nn.add",
    "SUB": "nn.sub",
    "MAXIMUM": "nn.max",
    "TANH": "nn.tanh",
    "SIN": "nn.sin",
    "CONV_2D": "nn.conv2d",
}
FAULTS = ["prepare", "launch", "error", "lost"]


def values(rng, shape):
    return np.random.default_rng(rng.getrandbits(64)).uniform(-1, 1, shape).astype(np.float32)


def random_model(rng, path):
    model = Model()
    graph = model.add_graph()
    tensors = [graph.input(SHAPE) for _ in range(rng.randint(1, 3))]
    inputs = [values(rng, SHAPE) for _ in tensors]
    unread = []
    for name in rng.choices(list(OPS), k=rng.randint(8, 14)):
        operands, options = [rng.choice(tensors[-3:])], None
        if name == "CONV_2D":
            operands += [values(rng, [4, 1, 1, 4]), values(rng, [4])]
            options = schema.Conv2DOptionsT(strideW=1, strideH=1)
        elif name not in ("TANH", "SIN"):
            operands.append(rng.choice([*tensors, values(rng, [4])]))
        unread = [tensor for tensor in unread if all(tensor is not each for each in operands)]
        tensors.append(graph.op(name, operands, options))
        unread.append(tensors[-1])
    # An output may also be an input, another output, or something that later ops read.
    graph.output(*unread, *rng.choices(tensors, k=rng.randint(0, 2)))
    return model.save(path), inputs


def write_devices(path, *devices):
    """Each device is its ops, its figure and its options."""
    described = [
        {
            "name": f"npu{index}",
            "driver": "sim",
            "performance": {"float32": {"time": figure, "power": figure}},
            "ops": ops,
            "options": options,
        }
        for index, (ops, figure, options) in enumerate(devices)
    ]
    path.write_text(json.dumps({"devices": described}))
    return path


def moved_steps(report):
    return [step["index"] for step in report["steps"] if step["ran_on"] != step["device"]]


def check_report(report, faults, absent):
    """Follows the ladder by hand."""
    steps = report["steps"]
    on_device = [step for step in steps if step["device"] != "cpu"]
    gone, expected = set(absent), []
    for step in on_device:
        fault = faults.get(step["index"])
        if fault or step["device"] in gone:
            expected.append(step["index"])
        if fault == "lost":
            gone.add(step["device"])

    if report["fallback"] == "model":
        # Only a device that had finished a step can have had something to lose.
        assert any(
            faults.get(step["index"]) == "lost"
            and any(
                earlier["device"] == step["device"] and earlier["index"] not in expected
                for earlier in steps[: step["index"]]
            )
            for step in on_device
        )
        expected = [step["index"] for step in on_device]
    else:
        assert report["fallback"] == ("step" if expected else "none")
    assert moved_steps(report) == expected
    assert [step["index"] for step in steps if step["cause"]] == expected
    assert all(steps[index]["ran_on"] == "cpu" for index in expected)


@pytest.mark.parametrize("case", range(16))
def test_random_graphs_devices_and_faults(case, seed, tmp_path):
    rng = random.Random(f"{case} {seed}")
    model, inputs = random_model(rng, tmp_path / "model.tflite")
    devices = [
        (rng.sample(list(OPS.values()), 3), figure, {"absent": rng.random() < 0.1})
        for figure in [0.5, *rng.choices([0.25, 0.5, 0.75, 1.5], k=rng.randint(0, 2))]
    ]
    absent = [f"npu{index}" for index, (*_, options) in enumerate(devices) if options["absent"]]
    split = ["--devices", write_devices(tmp_path / "devices.json", *devices), "--policy", "per-op"]
    # With one plan, each step that moves can be told.
    split += ["--max-plans", 1]
    library = tools.compile_model(model, tmp_path / "model.so", "--cpu", "native", *split)

    reference = tools.run_model(library, inputs, "--cpu-only")
    expected = litert.expected_outputs(model, inputs)
    for ours, theirs in zip(reference.outputs, expected, strict=True):
        assert_close(ours, theirs, max(5e-5 * np.abs(theirs).max(), 1e-6), 1e-4, "an output")

    on_device = [step["index"] for step in reference.report["steps"] if step["device"] != "cpu"]
    for rate in [0, *[0.2, 0.4, 0.8] * 4]:
        faults = {index: rng.choice(FAULTS) for index in on_device if rng.random() < rate}
        flags = [word for index, kind in faults.items() for word in ("--fault", f"{kind}@{index}")]
        flags += rng.choice([[], ["--no-result-checks"], ["--in-process", "--no-result-checks"]])
        run = tools.run_model(library, inputs, "--repeat", rng.randint(1, 3), *flags)
        for ours, on_cpu in zip(run.outputs, reference.outputs, strict=True):
            np.testing.assert_array_equal(ours, on_cpu, err_msg=str(faults))
        check_report(run.report, faults, absent)


X = np.linspace(-2, 2, 8, dtype=np.float32)
KEPT = np.sin(X)
ANSWER = np.sin(np.tanh(np.tanh(KEPT + X) + KEPT) + X)


@pytest.fixture(scope="module")
def ladder(tmp_path_factory):
    """Steps 0, 2 and 4 are on a device, which keeps a tensor from step 0 for step 2."""
    folder = tmp_path_factory.mktemp("ladder")
    model = Model()
    graph = model.add_graph()
    x = graph.input(X.shape)
    kept = graph.op("SIN", [x])
    y = graph.op("TANH", [graph.op("ADD", [kept, x])])
    y = graph.op("TANH", [graph.op("ADD", [y, kept])])
    graph.output(graph.op("SIN", [graph.op("ADD", [y, x])]))
    devices = write_devices(folder / "devices.json", (["nn.sin", "nn.add"], 0.5, {}))
    split = ["--devices", devices, "--policy", "per-op"]
    return tools.compile_model(model.save(folder / "model.tflite"), folder / "model.so", *split)


@pytest.mark.parametrize(
    ("faults", "rung", "moved"),
    [
        ([], "none", []),
        (["launch@2"], "step", [2]),
        (["error@0"], "step", [0]),
        (["error@2"], "step", [2]),
        (["lost@0"], "step", [0, 2, 4]),
        (["lost@4"], "step", [4]),
        (["lost@2"], "model", [0, 2, 4]),
        # The CPU made the tensor, so the device had only a copy to lose.
        (["error@0", "lost@2"], "step", [0, 2, 4]),
    ],
    ids=str,
)
def test_each_rung_is_the_one_taken(ladder, faults, rung, moved):
    # Checks would bring the tensor to the host.
    flags = ["--no-result-checks", *(f"--fault={fault}" for fault in faults)]
    run = tools.run_model(ladder, [X], *flags)
    assert_close(run.outputs[0], ANSWER, 1e-6, 1e-4, "the output")
    assert [step["device"] for step in run.report["steps"]] == ["npu0", "cpu"] * 2 + ["npu0"]
    assert (run.report["fallback"], moved_steps(run.report)) == (rung, moved)
    for fault in faults:
        assert "injected" in run.report["steps"][int(fault[-1])]["cause"]


def test_a_step_that_cannot_be_prepared_leads_to_another_plan(ladder):
    run = tools.run_model(ladder, [X], "--fault=prepare@2")
    assert_close(run.outputs[0], ANSWER, 1e-6, 1e-4, "the output")
    assert (run.report["fallback"], run.report["plan"]) == ("step", 1)
    assert run.report["cause"] == "npu0: cannot prepare the step: injected prepare fault"
    assert [(step["ran_on"], len(step["ops"])) for step in run.report["steps"]] == [("cpu", 7)]


def test_the_last_rung_is_an_error(ladder):
    with pytest.raises(tools.CommandError, match=r"step 2 on 'npu0': .*lost.*switched off"):
        tools.run_model(ladder, [X], "--fault", "lost@2", "--no-fallback")
