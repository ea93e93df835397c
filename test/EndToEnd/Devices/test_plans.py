"""One object makes the best of whichever devices it finds."""

import json

import numpy as np
import onnx
import pytest

from support import onnx_text, tools
from support.onnx_text import assert_same, floats, ints, run_reference

CHAIN = """g (float[8, 64] x) => (float[8, 64] y) {
    a = MatMul(x, w) b = Sin(a) y = MatMul(b, w) }"""
X = [floats(8, 64) / 8]


def sim(name, time, ops=("nn.matmul",), **options):
    figures = {"float32": {"time": time, "power": time}}
    return {"name": name, "driver": "sim", "performance": figures, "ops": ops, "options": options}


def build(path, *devices, options=()):
    file = path.with_name("devices.json")
    # The file claims that launches are free, whatever `sim` makes them take.
    listed = [device | {"costs": {"launch_us": 0}} for device in devices]
    file.write_text(json.dumps({"devices": listed}))
    return onnx_text.build(path, "--devices", file, *options)


def run(library, inputs, *options):
    """The report of a run whose outputs are right."""
    result = tools.run_model(library, inputs, *options)
    assert_same(result.outputs, run_reference(library.with_suffix(".onnx"), inputs))
    return result.report


def ran_on(report):
    return [step["ran_on"] for step in report["steps"]]


@pytest.fixture
def chain(tmp_path):
    return onnx_text.write(CHAIN, tmp_path, w=floats(64, 64) / 8)


def test_with_the_best_device_absent_the_second_runs(chain):
    devices = sim("best", 0.1, absent=True), sim("second", 0.5)
    report = run(build(chain, *devices, options=["--policy=per-op"]), X)
    assert (report["fallback"], ran_on(report)) == ("step", ["second", "cpu", "second"])
    assert report["cause"] == "best: cannot open the device: the device is absent"
    assert {device["name"] for device in report["devices"]} == {"best", "second"}


def test_a_wrong_device_file_costs_only_the_first_runs(chain, tmp_path):
    library = build(chain, sim("npu", 0.1, launch_us=50000))
    options = "--repeat=60", "--interval-ms=20", "--cache-dir", tmp_path / "cache"
    for tries in 2, 0:
        report = run(library, X, *options)
        assert (report["fallback"], ran_on(report)) == ("none", ["cpu"])
        assert report["devices"][0]["good_runs"] == tries
    assert ran_on(run(library, X, "--fixed-plan", "--repeat=4")) == ["npu", "cpu", "npu"]


# It would take the device a quarter of an hour.
def test_a_slow_driver_does_not_delay_the_first_result(chain):
    report = run(build(chain, sim("npu", 0.1, prepare_us=1e9)), X)
    assert (report["fallback"], ran_on(report)) == ("none", ["cpu"])
    assert report["cause"] == "npu: the device is being prepared"


def test_a_fault_strikes_the_first_plan_under_cost(chain):
    report = run(build(chain, sim("npu", 0.1)), X, "--fault=crash@2")
    assert (report["fallback"], ran_on(report)) == ("step", ["npu", "cpu", "cpu"])


def test_auto_needs_no_file_and_no_gpu(tmp_path):
    text = "g (float[512, 512] x) => (float[512, 512] y) { y = MatMul(x, w) }"
    path = onnx_text.write(text, tmp_path, w=np.eye(512, dtype=np.float32))
    inputs = [floats(512, 512)]
    report = run(onnx_text.build(path, "--devices=auto"), inputs, "--repeat=20")
    assert report["fallback"] == "none"
    # Software counts as a GPU only where the placement is obeyed.
    library = onnx_text.build(path, "--devices=auto", "--policy=per-op")
    assert ran_on(run(library, inputs, "--no-fallback")) in (["cuda"], ["vulkan"], ["opencl"])


def test_silero_runs_its_branch_on_the_device(golden, tmp_path):
    model = golden("silero_vad")
    devices = tools.SIM_CONV.with_name("sim-all.json")
    library = tools.compile_model(
        model.path, tmp_path / "vad.so", "--devices", devices, *tools.NATIVE
    )
    for options, places in (
        ("--no-fallback", {"npu", "none"}),
        ("--fault=lost@all", {"cpu", "none"}),
    ):
        result = tools.run_model(library, model.inputs, options)
        model.check(result.outputs)
        steps = [step for step in result.report["steps"] if "nn.conv2d" in step["ops"]]
        assert {step["ran_on"] for step in steps} == places


LOOP = """g (float[N, 64] x, int64 n) => (float[N, 64] y, float[?, N, 64] all) <bool go = {1}> {
    y, all = Loop(n, go, x) <body = b (int64 i, bool c, float[N, 64] v) =>
                                      (bool d, float[N, 64] next, float[N, 64] item) {
        d = Identity(c) a = MatMul(v, w) s = Sin(a) next = MatMul(s, w) item = Neg(a) }> }"""


@pytest.mark.parametrize("rows", ["N", "8"])
def test_each_fault_at_each_step_of_a_loop(rows, tmp_path):
    path = onnx_text.write(
        LOOP.replace("[N,", f"[{rows},").replace(" N,", f" {rows},"), tmp_path, w=floats(64, 64) / 8
    )
    library = build(path, sim("npu", 0.1))
    inputs = [*X, ints(3)]
    report = run(library, inputs, "--no-fallback")
    on_device = [step["index"] for step in report["steps"] if step["ran_on"] == "npu"]
    assert len(on_device) == 2
    for step in on_device:
        for kind in "launch", "error", "lost", "crash", "corrupt":
            assert run(library, inputs, f"--fault={kind}@{step}")["fallback"] != "none"
    empty = tools.run_model(library, [*X, ints(0)], "--no-fallback")
    assert_same(empty.outputs, [*X, np.zeros((0, 8, 64), np.float32)])
    assert "npu" not in ran_on(empty.report)


def test_a_step_in_a_loop_is_checked_until_it_has_proved_right(tmp_path):
    text = """g (float[8] x, int64 n) => (float[8] y) <bool go = {1}> {
        y = Loop(n, go, x) <body = b (int64 i, bool c, float[8] v) => (bool d, float[8] w) {
            d = Identity(c) w = Sin(v) }> }"""
    library = build(onnx_text.save(text, tmp_path), sim("npu", 0.1, ["nn.sin"]))
    assert run(library, [floats(8), ints(100)], "--no-fallback")["devices"][0]["checks"] >= 64


def test_an_entry_without_devices_waits_for_none(chain):
    small = chain.with_name("small.onnx")
    onnx.save(onnx_text.parse("g (float[8, 64] x) => (float[8, 64] y) { y = Sin(x) }"), small)
    library = build(chain, sim("npu", 0.1, prepare_us=1e9), options=[f"small={small}"])
    assert_same(tools.run_model(library, X, "--entry=small").outputs, [np.sin(X[0])])


def test_a_node_stays_off_the_cpu_while_any_device_takes_it(tmp_path):
    text = "g (float[8, 64] x) => (float[8, 64] y) { [wave] y = Sin(x) }"
    devices = sim("best", 0.1, ["nn.sin"], absent=True), sim("slow", 5, ["nn.sin"])
    library = build(onnx_text.save(text, tmp_path), *devices, options=["--keep-off=wave=cpu"])
    assert ran_on(run(library, X)) == ["slow"]


def test_branches_overlap_and_fall_back(tmp_path):
    text = """g (float[256, 256] x) => (float[256, 256] y) {
        s = Neg(x) [left] a = MatMul(s, w) [middle] b = MatMul(s, v) [right] c = MatMul(s, u)
        y = Sum(a, b, c) }"""
    eye = np.eye(256, dtype=np.float32)
    path = onnx_text.write(text, tmp_path, w=eye, v=2 * eye[::-1], u=4 * eye)
    pins = "--pin=left=cpu", "--pin=middle=npu", "--pin=right=dsp"
    library = build(
        path, sim("npu", 1, launch_us=100000), sim("dsp", 1, launch_us=100000), options=pins
    )
    inputs = [floats(256, 256)]
    report = run(library, inputs, "--trace", tmp_path / "trace.json")
    events = {
        e["name"]: e for e in json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    }
    first, second = sorted((events["npu"], events["dsp"]), key=lambda event: event["ts"])
    assert second["ts"] < first["ts"] + first["dur"]
    for step in report["steps"]:
        for kind in ("error", "crash", "corrupt") if step["device"] != "cpu" else ():
            places = ran_on(run(library, inputs, f"--fault={kind}@{step['index']}"))
            assert set(places) == {"cpu", "npu", "dsp"} - {step["device"]}
