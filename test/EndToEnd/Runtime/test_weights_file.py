"""Weights may lie in a file of their own, which must be the one that the compiler wrote."""

from pathlib import Path

import numpy as np
import onnx
import pytest

from support import digits_example, onnx_text, tools
from support.digits_example import MODEL, PIXELS


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_library_takes_the_weights_beside_it(compiled):
    options = "--devices", tools.SIM_CONV
    library = tools.compile_model(MODEL, Path("m.so"), *options, "--separate-weights")
    weights = Path("m.so.weights").read_bytes()
    assert weights in compiled(MODEL, *options).read_bytes()
    assert weights not in library.read_bytes()
    for more in [], ["--in-process", "--no-fallback"], ["--fault", "lost@all"]:
        digits_example.check(tools.run_model(library, [PIXELS], *more).outputs)

    flipped = weights[:-1] + bytes([weights[-1] ^ 1])
    for contents, cause in (flipped, "checksum is wrong"), (weights[:99], "it has 99 bytes, not"):
        Path("m.so.weights").write_bytes(contents)
        assert cause in onnx_text.refusal(tools.run_model, library, [])
    Path("m.so.weights").unlink()
    assert "m.so.weights': No such file" in onnx_text.refusal(tools.run_model, library, [])


@pytest.mark.parametrize("size", [0, 15, 32, 77])
def test_the_checksum_agrees_with_llvms_at_any_length(size):
    values = np.arange(size, dtype=np.int8)
    model = onnx_text.parse(f"g (int8[{size}] x) => (int8[{size}] y) {{ y = Add(x, w) }}")
    model.graph.initializer.append(onnx.numpy_helper.from_array(values, "w"))
    run = tools.run_model(onnx_text.save(model, Path()), [values * 0], "--separate-weights")
    np.testing.assert_array_equal(run.outputs[0], values)


def test_a_program_takes_them_from_beside_it_or_from_a_path(tmp_path):
    tools.compile_model(MODEL, Path("m.o"), "--separate-weights", "--header", "m.h")
    Path("main.c").write_text("""#include "held_out_digit.h"
        #include "m.h"
        #include <stdio.h>
        int main(int argc, char **argv) {
          nn_compilation *compilation;
          nn_execution *execution;
          float scores[10];
          if (nn_compilation_create(&model_model, &compilation) ||
              (argc > 1 && nn_compilation_set_weights_file(compilation, argv[1])) ||
              nn_compilation_finish(compilation) || nn_execution_create(compilation, &execution) ||
              model_run(execution, held_out_digit, scores))
            return fputs(nn_last_error(), stderr), 1;
          for (int i = 0; i < 10; ++i)
            printf("%.9g ", scores[i]);
        }""")
    program = tools.link_program(tmp_path / "main", f"-I{digits_example.FOLDER}", "main.c", "m.o")
    beside = tools.command(program)
    digits_example.check([np.array([beside.split()], np.float32)])
    Path("m.o.weights").rename("elsewhere")
    assert "m.o.weights': No such file" in onnx_text.refusal(tools.command, program)
    assert tools.command(program, "elsewhere") == beside


def test_weights_above_2_gb_go_into_a_file_unasked(request):
    if not request.config.getoption("--large"):
        pytest.skip("needs --large")
    width, layers = 8192, 9
    nodes = "\n".join(f"x{i + 1} = MatMul(x{i}, w{i})" for i in range(layers))
    model = onnx_text.parse(f"g (float[1,{width}] x0) => (float[1,{width}] x{layers}) {{{nodes}}}")
    rng = np.random.default_rng(0)
    x = expected = onnx_text.floats(1, width)
    for i in range(layers):
        weights = (rng.random((width, width), np.float32) - 0.5) * (12 / width) ** 0.5
        weights.tofile(f"w{i}")
        expected = expected @ weights
        tensor = model.graph.initializer.add(name=f"w{i}", dims=weights.shape, data_type=1)
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=f"w{i}")
    try:
        library = tools.compile_model(onnx_text.save(model, Path()), Path("m.so"))
        assert Path("m.so.weights").stat().st_size > 2**31
        np.testing.assert_allclose(tools.run_model(library, [x]).outputs[0], expected, atol=1e-4)
    finally:
        for file in Path().iterdir():
            file.unlink()
