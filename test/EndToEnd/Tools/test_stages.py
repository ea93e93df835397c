"""nn-compile is the staged tools strung together, and its output depends on its input alone."""

import shutil

import pytest

from support import digits_example, tools
from support.digits_example import MODEL, PIXELS

# nn-compile's options, and the same for nn-opt.
PLACEMENTS = {
    "cpu": ([], "--nn-pipeline"),
    "split": (
        ["--devices", tools.SIM_CONV, "--policy", "per-op"],
        f"--nn-pipeline=devices={tools.SIM_CONV} policy=per-op",
    ),
}
each_placement = pytest.mark.parametrize(
    ("options", "pipeline"), PLACEMENTS.values(), ids=list(PLACEMENTS)
)


def imported(model, folder):
    path = folder / "imported.mlir"
    tools.tool("nn-translate", "--import-tflite", model, "-o", path)
    return path


def staged(model, pipeline, emit, output):
    script = '"$0"/nn-translate --import-tflite "$1" | "$0"/nn-opt "$2" | "$0"/nn-translate "$3"'
    arguments = [tools.BUILD / "bin", model, pipeline, emit, output]
    tools.command("bash", "-o", "pipefail", "-c", script + ' -o "$4"', *arguments)
    return output


@each_placement
def test_staged_tools_give_the_same_object_and_header(tmp_path, options, pipeline):
    header = tmp_path / "model.h"
    whole = tools.compile_model(MODEL, tmp_path / "model.o", "--header", header, *options)
    assert staged(MODEL, pipeline, "--emit-object", tmp_path / "s.o").read_bytes() == (
        whole.read_bytes()
    )
    assert staged(MODEL, pipeline, "--emit-header", tmp_path / "s.h").read_text() == (
        header.read_text()
    )


def test_staged_tools_give_the_same_object_for_a_pretrained_model(tmp_path, golden):
    model = golden("blazeface_fp16").path
    whole = tools.compile_model(model, tmp_path / "model.o", *tools.NATIVE)
    parts = staged(model, "--nn-pipeline=cpu=native", "--emit-object", tmp_path / "staged.o")
    assert parts.read_bytes() == whole.read_bytes()


@each_placement
@pytest.mark.parametrize("suffix", [".o", ".so"])
def test_two_compiles_give_the_same_bytes(tmp_path, options, pipeline, suffix):
    elsewhere = shutil.copy(MODEL, tmp_path / "a copy.tflite")
    first = tools.compile_model(MODEL, tmp_path / f"first{suffix}", *options)
    # Not by the fork server, so that the two have different addresses.
    second = tmp_path / f"second{suffix}"
    tools.command(tools.BUILD / "bin/nn-compile", elsewhere, "-o", second, *options)
    assert first.read_bytes() == second.read_bytes()


def test_emitted_llvm_ir_is_the_whole_model(tmp_path):
    ir = staged(MODEL, "--nn-pipeline", "--emit-llvm", tmp_path / "model.ll")
    library = tmp_path / "model.so"
    tools.command("clang-22", "-shared", "-fPIC", "-Wno-override-module", ir, "-o", library)
    digits_example.check(tools.run_model(library, [PIXELS]).outputs)


def test_mlir_input_gives_the_same_object(tmp_path):
    from_mlir = tools.compile_model(imported(MODEL, tmp_path), tmp_path / "mlir.o")
    from_tflite = tools.compile_model(MODEL, tmp_path / "tflite.o")
    assert from_mlir.read_bytes() == from_tflite.read_bytes()


def test_nn_run_compiles_a_source_model_first(tmp_path):
    for source in MODEL, imported(MODEL, tmp_path):
        digits_example.check(tools.run_model(source, [PIXELS]).outputs)


def test_input_shape_overrides_the_stored_one(tmp_path):
    library = tools.compile_model(MODEL, tmp_path / "m.so", "--input-shape", "pixels=3x8x8x1")
    (probabilities,) = tools.run_model(library, [PIXELS.repeat(3, axis=0)]).outputs
    assert len(probabilities) == 3
    for row in probabilities:
        digits_example.check([row[None]])


def test_a_model_with_metadata_appended_gives_the_same_object(tmp_path):
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels/labels.txt").write_text("\n".join("0123456789"))
    archive = shutil.make_archive(tmp_path / "labels", "zip", tmp_path / "labels")
    with_labels = tmp_path / "with_labels.tflite"
    with_labels.write_bytes(MODEL.read_bytes() + (tmp_path / archive).read_bytes())
    assert tools.compile_model(with_labels, tmp_path / "a.o").read_bytes() == (
        tools.compile_model(MODEL, tmp_path / "b.o").read_bytes()
    )
