"""Builds a model for any one instruction set, in a form that runs on this machine."""

import functools
import platform
import re
from dataclasses import dataclass
from pathlib import Path

from Kernels import stand_ins
from support import tools


@dataclass(frozen=True)
class Isa:
    """An entry of the compiler's table of instruction sets."""

    name: str
    # The float32 elements of a vector.
    lanes: int
    # The oldest CPU that has it, and what /proc/cpuinfo calls its features.
    cpu: str
    flags: str
    architecture: str = "x86_64"
    # If it only adds multipliers to another set: the kinds of elements that use them.
    kinds: tuple[str, ...] = ()

    def is_arm(self):
        return self.architecture == "aarch64"

    def is_native(self):
        return platform.machine() == self.architecture and set(self.flags.split()) <= host_flags()


AVX512 = "avx2 fma avx512f avx512bw avx512dq avx512vl"
BYTES = "q8", "u8", "small_q8"
ISAS = {
    isa.name: isa
    for isa in [
        Isa("sse2", 4, "x86-64", "sse2"),
        Isa("avx2", 8, "haswell", "avx2 fma"),
        Isa("avxvnni", 8, "alderlake", "avx2 fma avx_vnni", kinds=(*BYTES, "i16xi8")),
        Isa("avx512", 16, "skylake-avx512", AVX512),
        Isa("avx512vnni", 16, "cascadelake", f"{AVX512} avx512_vnni", kinds=(*BYTES, "i16xi8")),
        Isa("avx512bf16", 16, "cooperlake", f"{AVX512} avx512_bf16", kinds=("bfloat16",)),
        Isa("amx", 16, "sapphirerapids", "amx_int8 amx_bf16", kinds=(*BYTES, "bfloat16")),
        Isa("neon", 4, "cortex-a53", "asimd", "aarch64"),
        Isa("dotprod", 4, "neoverse-n1", "asimddp", "aarch64", BYTES),
        Isa("fp16", 4, "apple-m1", "asimdfhm", "aarch64", ("float16",)),
        Isa("i8mm", 4, "neoverse-v1", "i8mm", "aarch64", BYTES),
        Isa("bf16", 4, "neoverse-v1", "bf16", "aarch64", ("bfloat16",)),
    ]
}
# Those with 32-bit pointers, which test_small_targets.py runs.
SMALL_TARGETS = "helium", "dsp", "simd128", "neon32"


@functools.cache
def host_flags():
    return set(Path("/proc/cpuinfo").read_text().split())


def emulate(model, isa, library, precision):
    """The code for `isa`, with its tiles and vector widths, in instructions that run here."""
    if model.suffix != ".mlir":
        source, model = model, library.with_suffix(".mlir")
        tools.tool("nn-translate", f"--import-{source.suffix[1:]}", source, "-o", model)
    lowered, code = library.with_suffix(".lowered"), library.with_suffix(".ll")
    pipeline = f"--nn-pipeline=cpu={isa.cpu} precision={precision}"
    tools.tool("nn-opt", pipeline, model, "-o", lowered)
    text = tools.tool("nn-translate", "--emit-llvm", lowered)
    text = stand_ins.replace_intrinsics(text)
    # The empty assembly that pins or hides a vector asks for a register of the set's width.
    operand = r"(?:<[^>]*>|\([^)]*\)|[^,()<])*"
    pinning = rf'call [^"\n]* asm (?:sideeffect )?"", "=v[^"]*"\(({operand}).*'
    text = re.sub(pinning, r"freeze \1", text)
    text = re.sub(r'"(target-features|tune-cpu)"="[^"]*"|(?m:^target .*)', "", text)
    # An nn_variant begins with its size, 32, and then the features that it needs.
    byte = r"(?:\\\w\w|[^\\])"
    features = rf'(\[16 x i8\] c" (?:\\00){{7}}){byte}((?:\\00){{7}}")'
    text, count = re.subn(features, r"\1\\00\2", text)
    assert count >= 1
    code.write_text(text)
    tools.command(
        "clang-22",
        "-w",
        "-shared",
        "-fPIC",
        "-O1",
        "-march=native",
        # GCC 12's library cannot round to bfloat16.
        "--rtlib=compiler-rt",
        code,
        stand_ins.AMX,
        "-o",
        library,
    )
    return library


def build(model, isa, library, precision="float32"):
    """With the set's own instructions, unless they are x86's and this machine lacks them."""
    if isa.is_native() or isa.is_arm():
        target = f"--target={isa.architecture}-linux-gnu"
        return tools.compile_model(
            model, library, target, "--cpu", isa.cpu, "--precision", precision
        )
    return emulate(model, isa, library, precision)
