"""nn-run --calibrate, on simulated devices whose delays are known."""

import json

import pytest

from support import tools


def device(name, **options):
    performance = {"float32": {"time": 0.01, "power": 0.3}, "int32": {"time": 0.01, "power": 0.4}}
    rest = {"driver": "sim", "performance": performance, "ops": ["nn.matmul"]}
    return {"name": name, "options": options, **rest}


def test_it_finds_what_is_present_and_what_it_costs(golden, tmp_path):
    listed, found = tmp_path / "listed.json", tmp_path / "föund it.json"
    devices = [device("gone", absent=True), device("far", launch_us=3000)]
    listed.write_text(json.dumps({"devices": devices}))
    tools.tool("nn-run", "--calibrate", found, "--devices", listed, "--threads", 1)
    machine = json.loads(found.read_text())
    (far,) = machine["devices"]
    assert set(machine["cpu"]["gops"]) == {"float32", "int8", "uint8"}
    assert far["options"] == {"launch_us": 3000}
    # Load on the machine can only add to a delay.
    assert far["costs"]["launch_us"] + far["costs"]["op_us"] > 2900
    assert set(far["performance"]["float32"]["ops"]) == {"nn.matmul"}
    assert far["performance"]["int32"]["time"] == far["performance"]["float32"]["time"] != 0.01
    assert far["performance"]["int32"]["power"] == 0.4

    model = golden("resnet8_f32")
    for path, policy, used in [(found, "cost", {"cpu"}), (listed, "per-op", {"cpu", "far"})]:
        report = tools.run_model(model.path, [], "--devices", path, "--policy", policy).report
        assert {step["device"] for step in report["steps"]} == used


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        (["model.onnx"], "takes no model"),
        (["--policy", "cost"], "does not go with --calibrate"),
        (["--devices", "bad.json"], 'the key "devices" is missing'),
        (["bad.json", "--devices", "bad.json"], "would replace"),
    ],
)
def test_mistakes_lose_nothing(arguments, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.json").write_text("{}")
    with pytest.raises(tools.CommandError, match=text):
        tools.tool("nn-run", "--calibrate", *arguments)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["{}"]


@pytest.mark.parametrize("driver", ["vulkan"])
@pytest.mark.long(option="--all-gpu-tests")
def test_a_gpu_gets_a_tile_and_figures(gpu, tmp_path):
    machine = json.loads(gpu.devices.read_text())
    machine["devices"][0] |= {"ops": ["nn.matmul"], "performance": device("")["performance"]}
    (listed := tmp_path / "listed.json").write_text(json.dumps(machine))
    (found,) = json.loads(tools.tool("nn-run", "--calibrate", "--devices", listed))["devices"]
    assert found["options"]["tile"] in {"32x32", "64x32", "64x64", "128x64"}
    assert found["performance"]["float32"]["ops"]["nn.matmul"] > 0
