"""Builds a model for any one instruction set, in a form that runs on this machine."""

import functools
import platform
import re
from dataclasses import dataclass
from pathlib import Path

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
    # Such a set only adds an integer product to another, and serves only models that have one.
    is_extension: bool = False

    def is_native(self):
        return platform.machine() == self.architecture and set(self.flags.split()) <= host_flags()


# As nn_architecture numbers them.
ARCHITECTURES = {"x86_64": 1, "aarch64": 2}
AVX512 = "avx2 fma avx512f avx512bw avx512dq avx512vl"
ISAS = {
    isa.name: isa
    for isa in [
        Isa("sse2", 4, "x86-64", "sse2"),
        Isa("avx2", 8, "haswell", "avx2 fma"),
        Isa("avxvnni", 8, "alderlake", "avx2 fma avx_vnni", is_extension=True),
        Isa("avx512", 16, "skylake-avx512", AVX512),
        Isa("avx512vnni", 16, "cascadelake", f"{AVX512} avx512_vnni", is_extension=True),
        Isa("neon", 4, "cortex-a53", "asimd", "aarch64"),
    ]
}


@functools.cache
def host_flags():
    return set(Path("/proc/cpuinfo").read_text().split())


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


def emulate(model, isa, library):
    """The code for `isa`, with its tiles and vector widths, in instructions that run here."""
    if model.suffix != ".mlir":
        source, model = model, library.with_suffix(".mlir")
        tools.tool("nn-translate", f"--import-{source.suffix[1:]}", source, "-o", model)
    lowered, code = library.with_suffix(".lowered"), library.with_suffix(".ll")
    pipeline = f"--nn-pipeline=cpu={isa.cpu} target={isa.architecture}-linux-gnu"
    tools.tool("nn-opt", pipeline, model, "-o", lowered)
    text = tools.tool("nn-translate", "--emit-llvm", lowered)
    text = PAIR_PRODUCT.sub(define_pair_product, text).replace("@llvm.x86.avx512.", "@x86.avx512.")
    # The empty assembly that pins a sum asks for a register of the set's width.
    text = re.sub(r'call [^"\n]* asm sideeffect "", "=v[^"]*"\(([^,)]*).*', r"freeze \1", text)
    text = re.sub(r'"(target-features|tune-cpu)"="[^"]*"|(?m:^target .*)', "", text)
    # An nn_variant begins with its size, 32, and then the features that it needs.
    text, count = re.subn(r'(\[16 x i8\] c" (\\00){7})\\\w\w((\\00){7}")', r"\1\\00\3", text)
    assert count == 1
    # In an nn_model, the architecture follows the magic and the version of the ABI.
    host = ARCHITECTURES[platform.machine()]
    text = re.sub(r"(NMDL(\\\w\w){4})\\\w\w", rf"\1\\{host:02x}", text)
    code.write_text(text)
    tools.command("clang-22", "-w", "-shared", "-fPIC", "-march=native", code, "-o", library)
    return library


def build(model, isa, library):
    """With the set's own instructions if this machine has them."""
    if isa.is_native():
        return tools.compile_model(model, library, "--cpu", isa.cpu)
    return emulate(model, isa, library)
