"""Runs clang-tidy on the files named on standard input. It needs a finished build.

Nearly all of clang-tidy's time goes into walking MLIR's headers, once for each translation unit.
So the sources of one folder and target are checked as one unit, and their file-local names must
differ.
"""

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path("build")


def group_sources(files: Iterable[Path]) -> list[list[Path]]:
    """A header is checked through the source files of the same name."""
    sources = {file.resolve() for file in files}
    headers = {file.stem for file in sources if file.suffix == ".h"}
    units = defaultdict(list)
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if source in sources or (source.stem in headers and BUILD.resolve() not in source.parents):
            flags, output = entry["command"].split(" -o ")
            target = output.split(".dir/")[0]
            # LLVM and MLIR share many names, such as Value.
            opens_llvm = "using namespace llvm;" in source.read_text()
            units[source.parent, target, flags, opens_llvm].append(source)
    return sorted(units.values(), key=len, reverse=True)


def check(unit: list[Path]) -> bool:
    *others, main = unit
    includes = [f"--extra-arg=-include{source}" for source in others]
    command = ["clang-tidy-22", "--quiet", "-p", str(BUILD), *includes, str(main)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        print(result.stdout, result.stderr, flush=True)
    return result.returncode == 0


def main() -> None:
    units = group_sources([Path(line) for line in sys.stdin.read().splitlines()])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(check, units))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
