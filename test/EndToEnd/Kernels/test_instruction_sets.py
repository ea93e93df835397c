"""The code for each instruction set, in whole models."""

import json
import re

import numpy as np
import pytest

from Kernels import isas
from support import tools


@pytest.mark.long(unless=lambda name, isa: "vww" not in name or isas.ISAS[isa].is_native())
@pytest.mark.parametrize(
    ("name", "isa"),
    [
        ("resnet8_f32", "avx512"),
        ("vittrack", "avx512"),
        ("silero_vad", "avx512"),
        ("kws_dscnn_int8", "avx512"),
        ("vww_mobilenet_int8", "avx512vnni"),
        ("kws_dscnn_int8", "avxvnni"),
        ("vww_mobilenet_int8", "amx"),
    ],
)
def test_wider_sets_compute_the_goldens(golden, name, isa, tmp_path):
    model = golden(name)
    run = tools.run_model(isas.build(model.path, isas.ISAS[isa], tmp_path / "m.so"), model.inputs)
    assert run.report["variant"] == isa
    model.check(run.outputs)


def test_a_portable_object_holds_each_rows_instructions(golden, compiled):
    code = tools.command("llvm-objdump-22", "-d", compiled(golden("kws_dscnn_int8").path))
    for instruction in (
        r"tdpbusd",
        r"vpdpbusd.*zmm",
        r"\{vex\}\s+vpdpbusd",
        r"vpmaddwd.*zmm",
        r"vpmaddwd.*ymm",
        r"\spmaddwd",
    ):
        assert re.search(instruction, code), instruction


@pytest.mark.parametrize(("cpu", "variant"), [("Nehalem", "sse2"), ("Haswell", "avx2")])
def test_a_portable_object_runs_on_an_older_cpu(golden, compiled, cpu, variant, tmp_path):
    model = golden("kws_dscnn_int8")
    run = ["qemu-x86_64", "-cpu", cpu, tools.BUILD / "bin/nn-run", compiled(model.path), "--json"]
    report = tools.command(
        *run, "--input", model.path.with_name("input_0.npy"), "--output-dir", tmp_path
    )
    assert json.loads(report)["variant"] == variant
    model.check([np.load(tmp_path / "output_0.npy")])


def test_only_the_sets_that_a_model_gains_from_are_compiled(golden, compiled):
    def sets_in(*options):
        symbols = tools.command("llvm-nm-22", compiled(golden("resnet8_f32").path, *options))
        return set(re.findall(r"region0\.(\w+)", symbols))

    plain = {"avx512", "avx2", "sse2"}
    assert sets_in() == plain
    assert sets_in("--precision=bfloat16") == plain | {"avx512bf16", "amx"}
    # No x86 set multiplies it.
    assert sets_in("--precision=float16") == plain


@pytest.mark.parametrize("isa", ["amx", "avx512bf16", "avx2", "sse2"])
def test_a_portable_bfloat16_object_is_near_the_goldens(golden, compiled, isa, tmp_path):
    model = golden("resnet8_f32")
    if isa in ("avx2", "sse2"):
        library = compiled(model.path, "--precision=bfloat16")
        runner = [
            "qemu-x86_64",
            "-cpu",
            "Haswell" if isa == "avx2" else "Nehalem",
            tools.BUILD / "bin/nn-run",
        ]
    else:
        library, runner = (
            isas.build(model.path, isas.ISAS[isa], tmp_path / "m.so", "bfloat16"),
            None,
        )
    run = tools.run_model(library, model.inputs, runner=runner)
    assert run.report["variant"] == isa
    # Each of its ten layers rounds its factors by up to 2^-8.
    np.testing.assert_allclose(run.outputs[0], model.outputs[0], 0, 10 * 2**-8)


@pytest.mark.parametrize("name", ["resnet8_f32", "kws_dscnn_int8"])
def test_the_innermost_loops_of_products_keep_their_sums_in_registers(golden, compiled, name):
    code = tools.command("llvm-objdump-22", "-d", "--no-show-raw-insn", compiled(golden(name).path))
    loops = []
    for jump in re.finditer(r"\tj\w+\t0x(\w+) <kernel\d+\.avx\w+", code):
        body = code[code.find(f" {jump[1]}:") : jump.start()]
        products = re.findall("fmadd|pmaddwd|dpwssd|dpbusd", body)
        stores_results = re.search(r"mm\d+, \S*\((?!%rsp)", body)
        if "\tj" not in body and len(products) >= 20 and not stores_results:
            loops.append(body)
    assert len(loops) >= 6
    for body in loops:
        assert not re.search(r"mm\d+, \S*\(%rsp\)", body), body
        assert not ("dpwssd" in body and "pmaddwd" in body), body
