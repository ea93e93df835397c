"""Asks llvm-mca how near the products' inner loops come to their instruction's peak.

It needs none of the CPUs, and knows nothing of their caches.
"""

import argparse
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

import entries

from support import mca, tools

X86, ARM = "x86_64-linux-gnu", "aarch64-linux-gnu"
FLOATS = entries.resnet18, entries.whisper_tiny_encoder, entries.dinov2_small
BYTES = entries.resnet18_qdq, entries.minilm_int8


@dataclass(frozen=True)
class Row:
    triple: str
    cpu: str
    mnemonic: str
    # None for the 8-bit models.
    precision: str | None = None


ROWS = [
    Row(X86, "alderlake", "vpdpbusd"),
    Row(X86, "icelake-server", "vpdpbusd"),
    Row(X86, "znver4", "vpdpbusd"),
    Row(X86, "cooperlake", "vdpbf16ps", "bfloat16"),
    Row(X86, "znver4", "vdpbf16ps", "bfloat16"),
    Row(ARM, "neoverse-n1", "fmla", "float32"),
    Row(ARM, "neoverse-v2", "fmla", "float32"),
    Row(ARM, "neoverse-n1", "sdot"),
    Row(ARM, "neoverse-n2", "smmla"),
    Row(ARM, "neoverse-v2", "smmla"),
    Row(ARM, "neoverse-v2", "fmlal", "float16"),
    Row(ARM, "neoverse-n2", "bfmmla", "bfloat16"),
    Row(ARM, "neoverse-v2", "bfmmla", "bfloat16"),
]


def find_loops(row: Row, folder: Path) -> list[mca.Loop]:
    options = f"--target={row.triple} --cpu={row.cpu} --precision={row.precision or 'float32'}"
    loops = []
    for make in FLOATS if row.precision else BYTES:
        model, _ = make(folder)
        code = tools.compile_model(model, folder / "model.o", *options.split())
        loops += mca.find_products(code, row.mnemonic)
    return loops


def describe(row: Row, folder: Path) -> list[str]:
    every = find_loops(row, folder)
    loops = [loop for loop in every if mca.reuses_loads(loop, row.mnemonic)]
    shares = mca.find_shares(loops, row.mnemonic, row.triple, row.cpu)
    counts = len(every) - len(loops), len(loops), sum(share >= 0.9 for share in shares)
    spread = statistics.median(shares), min(shares)
    return [f"`{row.mnemonic}`", row.cpu, *map(str, counts), *(f"{each:.0%}" for each in spread)]


def main() -> None:
    argparse.ArgumentParser(prog="benchmarks/run.sh loops", description=__doc__).parse_args()
    print("| Instruction | CPU | With a vector | Other loops | Within 10% | Median | Worst |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for row in ROWS:
            print("|", " | ".join(describe(row, Path(folder))), "|", flush=True)


if __name__ == "__main__":
    main()
