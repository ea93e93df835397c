"""The rows of the instruction set table that this machine may not have."""

import json
import re

import numpy as np
import pytest

from support import tools

PAIR_PRODUCT = re.compile(
    r"^declare <(\d+) x i32> @llvm\.(x86\.avx512\.(?:vpdpwssd|pmaddw)[\w.]*)\(.*$", re.MULTILINE
)


def define_pair_product(match):
    """What Intel's manual says that vpmaddwd and vpdpwssd compute."""
    lanes, adds = int(match[1]), "vpdpwssd" in match[2]
    sums, halves, wide = f"<{lanes} x i32>", f"<{2 * lanes} x i16>", f"<{2 * lanes} x i32>"

    def every_other(first):
        picks = ", ".join(f"i32 {2 * lane + first}" for lane in range(lanes))
        return f"shufflevector {wide} %p, {wide} poison, {sums} <{picks}>"

    parameters = f"{sums} %sum, " * adds + f"{halves} %x, {halves} %y"
    return f"""define internal {sums} @{match[2]}({parameters}) {{
      %a = sext {halves} %x to {wide}
      %b = sext {halves} %y to {wide}
      %p = mul {wide} %a, %b
      %even = {every_other(0)}
      %odd = {every_other(1)}
      %pairs = add {sums} %even, %odd
      %result = add {sums} %pairs, {"%sum" if adds else "zeroinitializer"}
      ret {sums} %result
    }}"""


def retarget_to_this_cpu(model, cpu, folder):
    """The code for `cpu`, with its tiles and vector widths, in instructions that run here."""
    graph, lowered = folder / "graph.mlir", folder / "lowered.mlir"
    tools.tool("nn-translate", f"--import-{model.suffix[1:]}", model, "-o", graph)
    tools.tool("nn-opt", f"--nn-pipeline=cpu={cpu}", graph, "-o", lowered)
    text = tools.tool("nn-translate", "--emit-llvm", lowered)
    text = PAIR_PRODUCT.sub(define_pair_product, text).replace("@llvm.x86.avx512.", "@x86.avx512.")
    # The empty assembly that pins a sum asks for a register of the row's width.
    text = re.sub(r'call [^"\n]* asm sideeffect "", "=v[^"]*"\(([^,)]*).*', r"freeze \1", text)
    text = re.sub(r'"(target-features|tune-cpu)"="[^"]*"', "", text)
    # An nn_variant begins with its size, 32, and then the features that it needs.
    text, count = re.subn(r'(\[16 x i8\] c" (\\00){7})\\\w\w((\\00){7}")', r"\1\\00\3", text)
    assert count == 1
    (folder / "m.ll").write_text(text)
    tools.command(
        "clang-22",
        "-w",
        "-shared",
        "-fPIC",
        "-march=native",
        folder / "m.ll",
        "-o",
        folder / "m.so",
    )
    return folder / "m.so"


@pytest.mark.parametrize(
    ("name", "cpu", "variant"),
    [
        ("resnet8_f32", "skylake-avx512", "avx512"),
        ("vittrack", "icelake-server", "avx512"),
        ("silero_vad", "icelake-server", "avx512"),
        ("kws_dscnn_int8", "skylake-avx512", "avx512"),
        ("vww_mobilenet_int8", "icelake-server", "avx512vnni"),
        ("kws_dscnn_int8", "alderlake", "avxvnni"),
    ],
)
def test_wider_rows_compute_the_goldens(golden, name, cpu, variant, tmp_path):
    model = golden(name)
    run = tools.run_model(retarget_to_this_cpu(model.path, cpu, tmp_path), model.inputs)
    assert run.report["variant"] == variant
    model.check(run.outputs)


def test_a_portable_object_holds_each_rows_instructions(golden, compiled):
    code = tools.command("llvm-objdump-22", "-d", compiled(golden("kws_dscnn_int8").path))
    for instruction in (
        r"vpdpwssd.*zmm",
        r"\{vex\}\s+vpdpwssd",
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


@pytest.mark.parametrize("name", ["resnet8_f32", "kws_dscnn_int8"])
def test_the_innermost_loops_of_products_keep_their_sums_in_registers(golden, compiled, name):
    code = tools.command("llvm-objdump-22", "-d", "--no-show-raw-insn", compiled(golden(name).path))
    loops = []
    for jump in re.finditer(r"\tj\w+\t0x(\w+) <kernel\d+\.avx\w+", code):
        body = code[code.find(f" {jump[1]}:") : jump.start()]
        products = re.findall("fmadd|pmaddwd|dpwssd", body)
        stores_results = re.search(r"mm\d+, \S*\((?!%rsp)", body)
        if "\tj" not in body and len(products) >= 20 and not stores_results:
            loops.append(body)
    assert len(loops) >= 6
    for body in loops:
        assert not re.search(r"mm\d+, \S*\(%rsp\)", body), body
        assert not ("dpwssd" in body and "pmaddwd" in body), body
