"""The code for each instruction set, in whole models."""

import json
import re

import numpy as np
import pytest

from Kernels import cases, isas
from Kernels.tester import Model
from support import mca, tools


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


@pytest.mark.parametrize(
    ("name", "mnemonic"),
    [
        ("resnet8_f32", r"vfmadd\w+"),
        ("kws_dscnn_int8", "(vpmaddwd|vpdpwssd|vpdpbusd)"),
    ],
)
def test_the_innermost_loops_of_products_keep_their_sums_in_registers(
    golden, compiled, name, mnemonic
):
    products = mca.find_products(compiled(golden(name).path), mnemonic)
    loops = [loop for loop in products if len(mca.keep(loop, mnemonic)) >= 20]
    assert len(loops) >= 6
    for loop in loops:
        assert not mca.spills(loop), loop
        assert not (mca.keep(loop, "vpdpwssd") and mca.keep(loop, "vpmaddwd")), loop


@pytest.mark.parametrize(
    ("kind", "cpu", "mnemonic"),
    [
        ("float32", "neoverse-v2", "fmla"),
        ("q8", "neoverse-n1", "sdot"),
        ("q8", "neoverse-v2", "smmla"),
        ("float16", "neoverse-v2", "fmlal"),
        ("bfloat16", "neoverse-v2", "bfmmla"),
    ],
)
def test_arm_tiles_do_nothing_to_vectors_but_load_and_multiply(kind, cpu, mnemonic, tmp_path):
    case = cases.multiply([(1, 120, 256, 96)], is_constant=True)(cases.Maker(kind))
    (path := tmp_path / "m.mlir").write_text(Model([case]).text)
    precision = kind if "float" in kind else "float32"
    options = "--target=aarch64-linux-gnu", "--cpu", cpu, "--precision", precision
    loops = mca.find_products(tools.compile_model(path, tmp_path / "m.o", *options), mnemonic)
    assert loops
    for loop in loops:
        on_vectors = {each.split()[0] for each in loop if re.search(r"\b[vqds]\d", each)}
        assert on_vectors <= {mnemonic, "ldr", "ldur"}, loop
        assert len(loop) <= 1.6 * len(mca.keep(loop, mnemonic)), loop
