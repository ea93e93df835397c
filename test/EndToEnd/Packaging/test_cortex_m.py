"""Models run on emulated Cortex-M boards, with no operating system, heap or C++ library."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from support import cortex_m, cross, digits_example, onnx_text, tools

M4, M55 = cortex_m.BOARDS
SMALL = ["kws_dscnn_int8", "vww_mobilenet_int8"]


@pytest.fixture
def prefix(cpu, cortex_m_prefix):
    return cortex_m_prefix(cpu)


def count_runtime_bytes(folder):
    """Of code and constants, by the linker's map."""
    placed = (folder / "firmware.map").read_text().split("Linker script and memory map")[1]
    pattern = r"^ \.(?:text|rodata|data)\S*\s+0x\w+\s+0x(\w+) \S+libnnrt\.a"
    return sum(int(size, 16) for size in re.findall(pattern, placed, re.MULTILINE))


@pytest.mark.long(unless=lambda cpu, name: (cpu, name) == (M4, "vww_mobilenet_int8"))
@pytest.mark.parametrize(
    "name",
    [*SMALL, "resnet8_f32", "anomaly_autoencoder_int8", "mnist_lstm_f32", "mnist_lstm_int8"],
)
@pytest.mark.parametrize("cpu", [M4, M55])
def test_a_model_matches_its_goldens(cpu, name, prefix, golden, tmp_path):
    model = golden(name)
    model.check(cortex_m.run(model.path, model.inputs, tmp_path, cpu, prefix, name not in SMALL))
    assert 5_000 < count_runtime_bytes(tmp_path) < 20_000
    symbols = tools.command("arm-none-eabi-nm", tmp_path / "firmware")
    assert not re.findall(r"malloc|sbrk|__cxa_|_Znw|_Unwind", symbols)
    if name in SMALL:
        code = tools.command("llvm-objdump-22", "-d", "--mattr=+mve.fp,+dsp", tmp_path / "model.o")
        assert re.search(r"\bsmlad\b" if cpu == M4 else r"\bvmul\.i32\s+q", code)


@pytest.mark.long
@pytest.mark.parametrize("cpu", [M4, M55])
def test_extremes_of_float64_keep_nans_and_order_zeros(cpu, prefix, tmp_path):
    text = "f (double[6] x, double[6] y) => (double[6] a, double[6] b) {a=Max(x,y) b=Min(x,y)}"
    inputs = np.float64([[1, 5, np.nan, 2, -0.0, 0.0], [3, 5, 1, np.nan, 0.0, -0.0]])
    outputs = cortex_m.run(onnx_text.save(text, tmp_path), inputs, tmp_path, cpu, prefix, False)
    assert [str(values.tolist()) for values in outputs] == [
        "[3.0, 5.0, nan, nan, 0.0, 0.0]",
        "[1.0, 5.0, nan, nan, -0.0, -0.0]",
    ]


@pytest.mark.long
@pytest.mark.parametrize("cpu", [M4, M55])
def test_the_example_runs(cpu, prefix, tmp_path):
    cross.build_project(cortex_m.EXAMPLE, tmp_path, prefix, *cortex_m.use_toolchain(cpu))
    assert cortex_m.boot(tmp_path / "firmware", cpu) == f"The digit is {digits_example.LABEL}\n"


@pytest.mark.parametrize("cpu", [M4])
def test_a_driver_in_the_program_falls_back(cpu, prefix, tmp_path):
    model = onnx_text.save("f (float[8] x) => (float[8] y) { a = Abs(x) y = Add(a, a) }", tmp_path)
    device = {"name": "npu", "driver": "mine", "payload": "graph", "ops": ["nn.abs"]}
    device["performance"] = {"float32": {"time": 0.1, "power": 0.1}}
    (tmp_path / "devices.json").write_text(json.dumps({"version": 1, "devices": [device]}))
    options = "--devices", tmp_path / "devices.json", "--policy=per-op"
    code = cortex_m.compile_model(model, tmp_path, cpu, *options)
    main = Path(__file__).with_name("firmware_driver.c")
    printed = cortex_m.boot(cortex_m.link(tmp_path, cpu, prefix, main, code), cpu)
    runs = [line.split("|") for line in printed.splitlines()]
    assert [run[0] for run in runs] == ["64202468"] * 30
    assert [run[1:] for run in runs[:6]] == [["npu", ""]] * 6
    for first, cause in (6, "too hot"), (12, "too hot"), (18, "mismatch at element 4"):
        assert [run[1] for run in runs[first : first + 6]] == ["cpu"] * 5 + ["npu"]
        assert cause in runs[first][2]
        assert "quarantined" in runs[first + 3][2]
    assert runs[24][1] == "cpu"
    assert re.search("cannot (open|be prepared)", runs[24][2])
    assert runs[29][1] == "npu"


@pytest.mark.parametrize("cpu", [M4])
def test_a_short_arena_is_an_error(cpu, prefix, tmp_path):
    code = cortex_m.compile_model(digits_example.MODEL, tmp_path, cpu)
    (tmp_path / "main.c").write_text(
        """#include "board.h"
        #include "model.h"
        static char arena[MODEL_ARENA_BYTES];
        int main(void) {
          nn_execution *execution;
          for (size_t bytes = 0; bytes < sizeof arena; bytes += 8) {
            nn_set_arena(arena + 1, bytes);
            nn_status status = nn_execution_for_model(&model_model, &execution);
            if (status != NN_OUT_OF_MEMORY)
              return status;
            board_print(nn_last_error());
            board_print("\\n");
          }
          return 1;
        }"""
    )
    printed = cortex_m.boot(cortex_m.link(tmp_path, cpu, prefix, tmp_path / "main.c", code), cpu)
    assert all(re.search(r"no room for \d+ bytes", line) for line in printed.splitlines())
    assert "the kernels' scratch memory: the arena" in printed


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("m.so", [], "loads no files"),
        ("m.o", ["--separate-weights"], "loads no files"),
        ("m.o", ["--devices", tools.SIM_CONV, "--policy=per-op"], "has no driver 'sim'"),
        ("m.o", ["--cpu=cortex-m0"], "with the vector or DSP instructions"),
    ],
)
def test_what_needs_more_is_refused(output, options, message, tmp_path):
    with pytest.raises(tools.CommandError, match=message):
        tools.compile_model(
            digits_example.MODEL, tmp_path / output, "--target=thumbv7em-none-eabihf", *options
        )


def test_a_narrow_convolution_is_not_widened_at_the_cost_of_memory(tmp_path):
    text = "f (float[1, 16, 8, 8] x) => (y) { y = Conv(x, w) }"
    model = onnx_text.write(text, tmp_path, w=onnx_text.floats(2, 16, 3, 3))
    code = cortex_m.compile_model(model, tmp_path, M4)
    assert b"conv 3x3 of [16] to f32 [1, 6, 6, 2]" in code.read_bytes()
