"""What needs no NVIDIA card: ptxas on the kernels, and the driver against a fake libcuda."""

import collections
import re
from importlib import metadata
from pathlib import Path

import pytest

from Kernels.test_block_products import MATRICES
from Kernels.test_block_products import write as write_blocks
from Models.test_goldens import checked_report
from support import REPOSITORY, decoder, goldens, onnx_text, tools
from support.runtime import Execution
from TFLite.op_cases import GENERATORS, write_cases

CUDA = ("--cpu", "native", "--devices", REPOSITORY / "examples/devices/cuda.json")
CUDA += ("--policy", "per-op")
OUT_OF_MEMORY, ILLEGAL_ADDRESS, TENSOR_MEMORY_LEAK, MPS_CLIENT_TERMINATED = 2, 700, 721, 810


def assemble(library, folder):
    """Gives the number of programs."""
    ptxas = metadata.distribution("nvidia-cuda-nvcc-cu12").locate_file("nvidia/cuda_nvcc/bin/ptxas")
    programs = re.findall(rb"\.version [^\0]*", library.read_bytes())
    for program in programs:
        assert b".extern" not in program
        (folder / "step.ptx").write_bytes(program)
        tools.command(ptxas, "-O0", "-arch=sm_90", folder / "step.ptx", "-o", folder / "step.cubin")
    return len(programs)


def test_ptxas_takes_the_models_kernels(golden, compiled, all_gpu_tests, tmp_path):
    names = goldens.model_names() if all_gpu_tests else ["resnet8_f32", "vww_mobilenet_int8"]
    assert sum(assemble(compiled(golden(name).path, *CUDA), tmp_path) for name in names) >= 2


@pytest.mark.long(unless=lambda part: part == 0, option="--all-gpu-tests")
@pytest.mark.parametrize("part", range(4))
def test_ptxas_takes_every_ops_kernels(part, all_gpu_tests, tmp_path):
    programs = 0
    for op in sorted(GENERATORS)[part::4]:
        path = write_cases(
            op, "ptx", tmp_path / "model.tflite", most=None if all_gpu_tests else 2
        ).path
        programs += assemble(tools.compile_model(path, tmp_path / "m.so", *CUDA), tmp_path)
    assert programs > 20


def test_ptxas_takes_a_transformers_kernels(tmp_path):
    models = [
        [write_blocks(tmp_path, MATRICES[:2]).rename(tmp_path / "blocks.onnx")],
        [decoder.write(tmp_path / "half"), *decoder.FLAGS, "--precision=float16"],
    ]
    for path, *options in models:
        assert assemble(tools.compile_model(path, tmp_path / "m.so", *CUDA, *options), tmp_path)


@pytest.fixture(scope="module")
def fake_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cuda")
    source = Path(__file__).with_name("fake_cuda.c")
    tools.command("cc", "-shared", "-fPIC", source, "-o", folder / "libcuda.so.1")
    return folder


@pytest.fixture
def run(fake_folder, golden, compiled, tmp_path, monkeypatch):
    """Gives the report, how often each function was called, and how often it succeeded."""
    log = tmp_path / "calls"
    monkeypatch.setenv("LD_LIBRARY_PATH", str(fake_folder), prepend=":")
    monkeypatch.setenv("FAKE_CUDA_LOG", str(log))
    model = golden("resnet8_f32")

    def run_with(*options, failing="", error=0):
        monkeypatch.setenv("FAKE_CUDA_FAIL", failing)
        monkeypatch.setenv("FAKE_CUDA_ERROR", str(error))
        log.write_text("")
        library = compiled(model.path, *CUDA)
        if "--no-result-checks" not in options:
            report = checked_report(model, library, *options)
        else:
            report = tools.run_model(library, model.inputs, *options).report
        calls = [line.split() for line in log.read_text().splitlines()]
        passed = collections.Counter(name for name, code in calls if code == "0")
        return report["steps"][0], collections.Counter(name for name, _ in calls), passed

    return run_with


def test_a_step_is_one_graph_and_its_weights_go_up_once(run, tmp_path):
    step, once, passed = run("--no-result-checks", "--cache-dir", tmp_path)
    assert step["ran_on"] == "gpu"
    assert once == passed
    step, often, _ = run("--no-result-checks", "--repeat", 5, "--cache-dir", tmp_path)
    assert set(once - often) == {
        f"cuLink{x}" for x in ("Create_v2", "AddData_v2", "Complete", "Destroy")
    } | {"without_dp4a"}
    for name in "cuGraphLaunch", "cuMemcpyHtoDAsync_v2", "cuMemcpyDtoHAsync_v2":
        assert often[name] - once[name] == 4
    assert often["cuLaunchKernel"] == once["cuLaunchKernel"] > 10


def test_dynamic_sizes_get_a_graph_once_they_repeat(run, runtime, tmp_path):
    run("--no-result-checks")
    path = onnx_text.save("g (float[N] x) => (float[N] y) { y = Exp(x) }", tmp_path)
    library = tools.compile_model(path, tmp_path / "m.so", *CUDA)
    execution = Execution(runtime, library, fallback=False, checks=False)
    counts = []
    # Each of these is two runs, of which the first learns the output's size.
    for length in 5, 900, 900:
        (tmp_path / "calls").write_text("")
        execution.run([onnx_text.floats(length)])
        calls = (tmp_path / "calls").read_text()
        counts.append([calls.count(name) for name in ("cuLink", "cuLaunchKernel", "cuGraphLaunch")])
    assert counts == [[0, 2, 1], [0, 2, 1], [0, 0, 2]]


def test_a_kernel_that_needs_too_many_threads_is_refused(run, monkeypatch):
    monkeypatch.setenv("FAKE_CUDA_FEW_THREADS", "1")
    step, calls, _ = run()
    assert "needs 256 threads in a group, and the device allows 64" in step["cause"]
    assert calls["cuLaunchKernel"] == 0


@pytest.mark.parametrize(("card", "ptx"), [("NEW", "with_dp4a"), ("OLD", "without_dp4a")])
def test_only_a_card_with_dot_products_gets_them(
    card, ptx, run, golden, compiled, tmp_path, monkeypatch
):
    monkeypatch.setenv(f"FAKE_CUDA_{card}", "1")
    model = golden("anomaly_autoencoder_int8")
    tools.run_model(compiled(model.path, *CUDA), model.inputs, "--no-result-checks")
    assert re.findall(r"\w+dp4a", (tmp_path / "calls").read_text()) == [ptx]


def test_wrong_numbers_are_caught(run):
    step, _, _ = run()
    assert step["ran_on"] == "cpu"


@pytest.mark.parametrize(
    "failing",
    """cuInit cuDeviceGet cuDeviceGetAttribute cuCtxCreate_v2 cuStreamCreate cuLinkCreate_v2
    cuLinkAddData_v2 cuLinkComplete cuModuleLoadData cuModuleGetFunction cuFuncGetAttribute
    cuMemAlloc_v2 cuMemcpyHtoDAsync_v2 cuStreamBeginCapture_v2 cuLaunchKernel cuStreamEndCapture
    cuGraphInstantiateWithFlags cuGraphLaunch cuStreamSynchronize
    cuMemcpyDtoHAsync_v2""".split(),  # noqa: SIM905
)
def test_each_error_falls_back_and_leaks_nothing(failing, run):
    step, calls, passed = run("--repeat", 2, failing=failing, error=OUT_OF_MEMORY)
    assert step["ran_on"] == "cpu"
    assert "CUDA_ERROR_FAKE (2)" in step["cause"]
    assert passed["cuCtxCreate_v2"] <= 1 or failing == "cuStreamCreate"
    assert calls["cuStreamEndCapture"] == passed["cuStreamBeginCapture_v2"]
    for made, freed in [
        ("cuCtxCreate_v2", "cuCtxDestroy_v2"),
        ("cuMemAlloc_v2", "cuMemFree_v2"),
        ("cuLinkCreate_v2", "cuLinkDestroy"),
        ("cuModuleLoadData", "cuModuleUnload"),
        ("cuStreamEndCapture", "cuGraphDestroy"),
        ("cuGraphInstantiateWithFlags", "cuGraphExecDestroy"),
    ]:
        assert passed[made] == passed[freed], made


@pytest.mark.parametrize("place", [("--in-process",), ()], ids=["in_process", "isolated"])
@pytest.mark.parametrize("error", [ILLEGAL_ADDRESS, TENSOR_MEMORY_LEAK, MPS_CLIENT_TERMINATED])
def test_a_sticky_error_loses_the_context(error, place, run):
    step, calls, passed = run("--repeat", 2, *place, failing="cuGraphLaunch", error=error)
    assert step["ran_on"] == "cpu"
    assert f"({error})" in step["cause"]
    assert calls["cuInit"] == 2
    # Only a new process gets past it.
    assert passed["cuInit"] == (1 if place else 2)
