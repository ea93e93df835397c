"""The package nn_mlir, as pip builds and installs it around the compiler that is already built."""

import pickle
import re
import shutil
import subprocess
import sys
import threading
import time
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from support import REPOSITORY, digits_example, onnx_text, packages, tools
from support.digits_example import MODEL, PIXELS

ON_SIM = {"devices": tools.SIM_CONV, "policy": "per-op"}
SUM = "g (float[N] a, float[N] b) => (float[N] y) { y = Sub(a, b) }"


@pytest.fixture(scope="module")
def digits(nn):
    return nn.compile(MODEL, cpu="native")


@pytest.fixture
def build(nn, tmp_path):
    return lambda text, **options: nn.compile(
        onnx_text.save(text, tmp_path), cpu="native", **options
    )


def python(site, *arguments, **options):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=site, stdout=subprocess.PIPE, check=True, **options).stdout


def test_only_the_package_is_shipped(nn, site):
    assert sorted(path.name.split("-")[0] for path in site.glob("nn*")) == ["nn_mlir"] * 2
    assert (site / "nn_mlir/py.typed").exists()
    assert tools.tool("nn-compile", "--version") == f"nn-compile {nn.__version__}\n"
    assert "Requires-Dist: numpy" in next(site.glob("*.dist-info/METADATA")).read_text()


def test_the_stub_lists_what_the_binding_has(nn, site):
    stub = (site / "nn_mlir/_runtime.pyi").read_text()
    classes = nn._runtime.Compilation, nn._runtime.Execution, nn._runtime.Call
    methods = [name for each in classes for name in vars(each) if not name.startswith("_")]
    assert sorted(re.findall(r"def ([a-z]\w+)", stub)) == sorted(methods)


def test_missing_system_packages_are_named(tmp_path):
    packages.need_debians("dpkg")
    shutil.copy(REPOSITORY / "cmake/CheckPackages.cmake", tmp_path)
    (tmp_path / "debian-packages.txt").write_text("no-such-one\ndpkg\nno-such-two\n")
    message = onnx_text.refusal(tools.command, "cmake", "-P", tmp_path / "CheckPackages.cmake")
    assert "apt-get install no-such-one no-such-two\n" in message


@pytest.mark.parametrize("name", ["kws_dscnn_int8", "yunet_dynamic"])
def test_real_models_match_their_goldens(nn, golden, name):
    model = golden(name)
    model.check(nn.compile(model.path, cpu="native").run(*model.inputs))


def test_descriptions(digits):
    (pixels,) = digits.inputs
    assert (pixels.name, pixels.dtype, pixels.shape) == ("pixels", np.float32, (1, 8, 8, 1))
    assert [step.device for step in digits.plan] == ["cpu"]
    assert "nn.conv2d" in digits.plan[0].ops


@pytest.mark.parametrize(
    "values",
    [
        np.asfortranarray(PIXELS),
        PIXELS.astype(">f4"),
        np.repeat(PIXELS, 2, axis=2)[:, :, ::2],
        np.frombuffer(b"\0" + PIXELS.tobytes(), np.float32, offset=1).reshape(PIXELS.shape),
        np.frombuffer(PIXELS.tobytes(), np.float32).reshape(PIXELS.shape),
        PIXELS.tolist(),
    ],
    ids=["fortran", "big-endian", "strided", "misaligned", "read-only", "list"],
)
def test_any_layout_gives_the_same_result(digits, values):
    digits_example.check(digits.run(pixels=values))


@pytest.mark.parametrize("element", ["float16", "bool", "uint64", "complex64"])
def test_other_types_and_scalars(nn, element, tmp_path):
    name = {"float16": "f16", "bool": "i1", "uint64": "ui64", "complex64": "complex<f32>"}[element]
    tensor = f"tensor<{name}>"
    (tmp_path / "m.mlir").write_text(
        f"func.func @main(%x: {tensor}) -> {tensor} {{ return %x : {tensor} }}"
    )
    (output,) = nn.compile(tmp_path / "m.mlir", cpu="native").run(True)
    np.testing.assert_array_equal(output, np.ones((), element), strict=True)


def test_outputs_follow_the_inputs_sizes_and_are_the_callers_own(build):
    model, sizes = build(SUM), [3, 0, 1000, 2]
    assert model.inputs[0].shape == (None,)
    outputs = [model.run(np.arange(size, dtype="f4"), b=np.ones(size, "f4")) for size in sizes]
    for size, (output,) in zip(sizes, outputs, strict=True):
        np.testing.assert_array_equal(output, np.arange(size, dtype="f4") - 1, strict=True)


def test_compile_options_reach_the_compiler(build):
    model = build(SUM, input_shapes={"a": [2]}, input_values={"b": [1.5]})
    assert [(port.name, port.shape) for port in model.inputs] == [("a", (2,))]
    assert model.run([2, 4])[0].tolist() == [0.5, 2.5]


def test_a_run_copies_nothing(build):
    model, x = build(SUM, input_shapes={"a": [2**20], "b": [2**20]}), np.ones(2**20, "f4")
    tracemalloc.start()
    model.run(x, x)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert x.nbytes <= peak < 1.1 * x.nbytes


@pytest.mark.parametrize(
    ("arrays", "named", "cause"),
    [
        ([PIXELS.astype("f8")], {}, r"'pixels' is float32\[1x8x8x1\], but got float64\[1x8x8x1\]"),
        ([PIXELS[0]], {}, r"float32\[1x8x8x1\], but got float32\[8x8x1\]"),
        ([PIXELS, PIXELS], {}, "got 2 arrays, but the model takes 1"),
        ([PIXELS], {"pixels": PIXELS}, "'pixels' is given twice"),
        ([], {"image": PIXELS}, r"no input 'image'; the model has \['pixels'\]"),
        ([], {}, r"missing: \['pixels'\]"),
    ],
)
def test_wrong_inputs(digits, arrays, named, cause):
    with pytest.raises(ValueError, match=cause):
        digits.run(*arrays, **named)


def test_other_errors(nn, build, tmp_path):
    with pytest.raises(nn.CompileError, match=r"absent\.onnx: error: .*No such file"):
        nn.compile(tmp_path / "absent.onnx")
    with pytest.raises(FileNotFoundError):
        nn.load(tmp_path / "absent.so")
    with pytest.raises(nn.Error, match="not compiled yet"):
        nn.load(MODEL)
    with pytest.raises(TypeError, match="no option 'thread'"):
        nn.compile(MODEL, thread=1)
    with pytest.raises(nn.ArgumentError, match="node"):
        build(SUM).run([1, 2], [1, 2, 3])
    with pytest.raises(nn.ArgumentError, match=r"is int8\[1\], but got int64"):
        build("g (int8[1] x) => (int8[1] y) { y = Neg(x) }").run([300])


def test_a_fallback_warns_once_and_is_reported(nn, tmp_path):
    library = tmp_path / "digits é.so"
    model = nn.compile(MODEL, output=library, **ON_SIM, faults=["crash@all"])
    assert model.report is None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2):
            digits_example.check(model.run(PIXELS))
    assert [(each.category, each.filename) for each in caught] == [(nn.FallbackWarning, __file__)]
    assert model.report.fallback == "step"
    failed = [step for step in model.report.steps if step.device != "cpu"]
    assert [(step.ran_on, bool(step.cause)) for step in failed] == [("cpu", True)] * 2
    with pytest.raises(nn.Error, match="injected"):
        nn.load(library, mode="no-fallback", faults=["error@all"]).run(PIXELS)


def test_safety_is_the_default_and_a_program_may_opt_out(nn, compiled):
    library = compiled(MODEL, "--devices", tools.SIM_CONV, "--policy", "per-op")
    with pytest.warns(nn.FallbackWarning, match="mismatch"):
        digits_example.check(nn.load(library, faults=["corrupt@all"]).run(PIXELS))
    trusting = nn.load(library, faults=["corrupt@all"], result_checks=False)
    trusting.run(PIXELS)
    assert trusting.report.fallback == "none"
    with pytest.raises(nn.ArgumentError, match="runs in this process"):
        nn.load(library, faults=["crash@all"], isolate=False)


def test_a_model_and_its_pickle_outlive_a_copy_over_its_files(nn, tmp_path):
    model = nn.compile(MODEL, output=tmp_path / "m.so", cpu="native", separate_weights=True)
    for file in tmp_path.iterdir():
        file.write_bytes(b"")
    for each in model, pickle.loads(pickle.dumps(model)):
        digits_example.check(each.run(PIXELS))


def test_a_fork_while_another_thread_runs_a_model_with_state(site, golden, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site))
    script = """if True:
        import os, signal, sys, threading, nn_mlir, numpy
        model = nn_mlir.compile(sys.argv[1], cpu="native")
        x = numpy.ones(model.inputs[0].shape, "f4")
        def work():
            while True:
                model.run(x)
        threading.Thread(target=work, daemon=True).start()
        for _ in range(10):
            if os.fork() == 0:
                signal.alarm(60)
                model.run(x)
                os._exit(0)
            print(os.wait()[1], flush=True)
        os._exit(0)"""
    assert tools.command(sys.executable, "-c", script, golden("mnist_lstm_f32").path) == "0\n" * 10


def test_state_lasts_across_threads_until_it_is_reset(nn, golden):
    source = golden("mnist_lstm_f32")
    model = nn.compile(source.path, cpu="native")
    (first,) = model.run(*source.inputs)
    with ThreadPoolExecutor(1) as pool:
        assert not np.array_equal(pool.submit(model.run, *source.inputs).result()[0], first)
    model.reset_state()
    source.check(model.run(*source.inputs))


def test_threads_share_a_model(build):
    model = build(SUM)

    def work(size):
        return model.run(np.full(size, size, "f4"), np.ones(size, "f4"))[0].tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(300))) == [[size - 1] * size for size in range(300)]


def test_a_run_releases_the_gil(build):
    """The loop can end early only if another thread changes its input meanwhile."""
    model = build("""g (double[1] x, bool go) => (double[1] y) {
        y = Loop("", go, x) <body = b (int64 i, bool c, double[1] v) => (bool d, double[1] w) {
            w = Add(v, x)
            more = Greater(w, v)
            d = Squeeze(more)
        }> }""")
    x = np.ones(1)
    runner = threading.Thread(target=lambda: results.append(model.run(x, True)))
    results = []
    runner.start()
    time.sleep(0.2)
    x[0] = 0
    runner.join()
    assert results[0][0] > 1


@pytest.mark.parametrize("separate_weights", [False, True])
def test_a_pickle_runs_in_another_process(nn, site, separate_weights):
    model = nn.compile(MODEL, **ON_SIM, separate_weights=separate_weights, mode="cpu-only")
    worker = """import pickle, sys
model, x = pickle.load(sys.stdin.buffer)
pickle.dump((model.run(x), model.report), sys.stdout.buffer)"""
    outputs, report = pickle.loads(python(site, "-c", worker, input=pickle.dumps((model, PIXELS))))
    digits_example.check(outputs)
    assert {step.ran_on for step in report.steps} == {"cpu"}
