"""The inner loops of an object's products, and what llvm-mca makes of them."""

import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from support import tools

Loop = list[str]

INSTRUCTION = re.compile(r"^ *([0-9a-f]+):\s+(.*?)(?:\s+(?:# |//).*)?$", re.MULTILINE)
BRANCH = re.compile(r"(?:j\w+|b|b\.\w+|[ct]bn?z|bl|callq|retq?)\b(?:.*0x(\w+) <)?")
STORE = re.compile(r"st\w+\s|\w+\s+%.mm\d+, \S*\(")
LOAD = re.compile(r"ld|.*\(.*%.mm")
STACK = re.compile(r"\[sp|%rsp")
ITERATIONS = 200


def find_inner_loops(path: Path) -> Iterator[Loop]:
    """Those with no branch but their last."""
    listing = tools.command("llvm-objdump-22", "-d", "--no-show-raw-insn", path)
    block: dict[int, str] = {}
    for address, instruction in INSTRUCTION.findall(listing):
        block[int(address, 16)] = re.sub(r"0x\w+ <.*", ".", instruction)
        if branch := BRANCH.match(instruction):
            if branch[1] and (start := int(branch[1], 16)) in block:
                yield [each for place, each in block.items() if place >= start]
            block = {}


def keep(loop: Loop, mnemonic: str) -> Loop:
    return [each for each in loop if re.search(rf"(^|\s){mnemonic}\s", each)]


def find_products(path: Path, mnemonic: str) -> list[Loop]:
    """A loop that also stores results is a transform or an epilogue."""
    return [
        loop
        for loop in find_inner_loops(path)
        if keep(loop, mnemonic) and all(STACK.search(each) for each in filter(STORE.match, loop))
    ]


def spills(loop: Loop) -> bool:
    return any(STORE.match(each) and STACK.search(each) for each in loop)


def reuses_loads(loop: Loop, mnemonic: str) -> bool:
    """One that does not is a product with a vector, which its loads bound on any CPU."""
    loaded = sum(2 if each.startswith("ldp") else bool(LOAD.match(each)) for each in loop)
    return loaded < len(keep(loop, mnemonic))


def simulate(loops: Sequence[Loop], triple: str, cpu: str) -> list[dict[str, float]]:
    comment = "//" if triple.startswith("aarch64") else "#"
    with tempfile.NamedTemporaryFile("w", suffix=".s") as source:
        for loop in loops:
            lines = f"{comment} LLVM-MCA-BEGIN", *loop, f"{comment} LLVM-MCA-END"
            print(*lines, sep="\n", file=source, flush=True)
        options = f"-mtriple={triple} -mcpu={cpu} -iterations={ITERATIONS} -json".split()
        report = json.loads(tools.command("llvm-mca-22", *options, source.name))
    return [region["SummaryView"] for region in report["CodeRegions"]]


def find_shares(loops: Sequence[Loop], mnemonic: str, triple: str, cpu: str) -> list[float]:
    """For each loop, its share of the rate at which the CPU can start that instruction."""
    whole = simulate(loops, triple, cpu)
    alone = simulate([keep(loop, mnemonic) for loop in loops], triple, cpu)
    return [
        peak["BlockRThroughput"] * ITERATIONS / run["TotalCycles"]
        for run, peak in zip(whole, alone, strict=True)
    ]
