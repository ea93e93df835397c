"""Compiled models are good guests in a C program."""

import re
from pathlib import Path

import numpy as np
import pytest

from support import REPOSITORY, digits_example, tools

RUNS = 4 * 10  # two_models.c's threads, times the runs of each


def defined_symbols(path, *options):
    return tools.command("nm", "--defined-only", "--format=just-symbols", *options, path).split()


def link_without_cpp(output, *arguments):
    library = tools.BUILD / "lib/libnnrt.a"
    tools.command("cc", f"-I{REPOSITORY / 'include'}", *arguments, library, "-lm", "-o", output)
    return output


@pytest.fixture(scope="module")
def program(golden, tmp_path_factory):
    folder = tmp_path_factory.mktemp("two_models")
    objects = []
    for name, model, options in [
        ("resnet", golden("resnet8_f32"), [*tools.SPLIT]),
        ("blazeface", golden("blazeface_fp16"), [*tools.NATIVE]),
    ]:
        options += ["--name", name, "--header", folder / f"{name}.h"]
        objects.append(tools.compile_model(model.path, folder / f"{name}.o", *options))
        model.inputs[0].tofile(folder / f"{name}.input")
    source = Path(__file__).with_name("two_models.c")
    return tools.link_program(folder / "two_models", f"-I{folder}", source, *objects)


def test_two_models_run_from_several_threads(program, golden, monkeypatch):
    monkeypatch.chdir(program.parent)
    tools.command(program)
    models = golden("resnet8_f32"), golden("blazeface_fp16")
    layout = [("", np.float32, output.shape) for model in models for output in model.outputs]
    runs = np.fromfile("outputs", layout)
    assert len(runs) == RUNS
    for classes, boxes, scores in runs:
        models[0].check([classes])
        models[1].check([boxes, scores])


def test_the_program_needs_neither_llvm_nor_mlir(program):
    needed = re.findall(r"^\s*(lib[^.]+)\.so", tools.command("ldd", program), re.MULTILINE)
    assert "libc" in needed
    assert set(needed) <= {"libc", "libm", "libstdc++", "libgcc_s", "libdl", "libpthread"}
    symbols = tools.command("nm", "--demangle", program)
    assert "resnet_model" in symbols
    assert not re.findall(r"\b(?:llvm|mlir)::\w+", symbols)


@pytest.mark.parametrize("name", ["resnet", "blazeface"])
def test_an_object_exports_only_its_own_names(program, name):
    exports = defined_symbols(program.with_name(f"{name}.o"), "--extern-only")
    assert f"{name}_model" in exports
    assert [symbol for symbol in exports if not symbol.startswith(name)] == []


def test_a_shared_library_exports_its_model_and_holds_no_runtime(compiled):
    library = compiled(digits_example.MODEL, "--name", "digits", "--devices", tools.SIM_CONV)
    assert defined_symbols(library, "--dynamic") == ["digits_model"]
    assert "nn_execution_run" not in tools.command("nm", library)


def test_the_runtime_adds_under_50_kb_and_no_cpp_library_for_the_cpu(tmp_path):
    model = tools.compile_model(digits_example.MODEL, tmp_path / "model.o")
    sizes = []
    for body in (
        "!model_model.magic",
        "nn_execution_for_model(&model_model, &e) || nn_execution_run(e)",
    ):
        (tmp_path / "main.c").write_text(
            '#include "nn/Runtime/runtime.h"\nextern const nn_model model_model;\n'
            f"nn_execution *e;\nint main(void) {{ return {body}; }}\n"
        )
        program = link_without_cpp(tmp_path / "main", "-s", tmp_path / "main.c", model)
        # The file's own size moves by whole pages, with the size of the model.
        code, data, *_ = tools.command("size", program).splitlines()[1].split()
        sizes.append(int(code) + int(data))
    assert 0 < sizes[1] - sizes[0] < 50_000


@pytest.mark.parametrize(
    ("policy", "mode", "expected"),
    [
        ("per-op", "FALLBACK", "fallback 1: .*no driver"),
        ("per-op", "CPU_ONLY", "fallback 0: .*switched off"),
        ("per-op", "NO_FALLBACK", "error: step 0 on 'npu': .*no driver 'mine'.*switched off"),
        ("cost", "FALLBACK", "fallback 1: .*no driver"),
    ],
)
def test_a_program_without_its_driver_still_says_so(policy, mode, expected, tmp_path):
    """It links only the core, whose devices are all absent."""
    devices = tmp_path / "devices.json"
    devices.write_text(tools.SIM_CONV.read_text().replace('"sim"', '"mine", "payload": "graph"'))
    options = "--devices", devices, "--policy", policy, "--header", tmp_path / "model.h"
    model = tools.compile_model(digits_example.MODEL, tmp_path / "model.o", *options)
    source = Path(__file__).with_name("core_alone.c")
    flags = f"-DMODE=NN_MODE_{mode}", f"-I{tmp_path}", f"-I{digits_example.FOLDER}"
    first, *rest = tools.command(
        link_without_cpp(tmp_path / "main", *flags, source, model)
    ).splitlines()
    assert re.match(expected, first)
    if mode != "NO_FALLBACK":
        digits_example.check([np.float32([rest])])
