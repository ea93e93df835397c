"""Runs clang-tidy on the files named on standard input. It needs a finished build.

Nearly all of clang-tidy's time goes into walking MLIR's headers, once for each translation unit.
So the sources of one folder and target are checked as one unit, and their file-local names must
differ. A source that has passed is left out until its object is built again.
"""

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BUILD = Path("build")
SETTINGS = Path(".clang-tidy")


@dataclass(frozen=True)
class Source:
    path: Path
    object: Path

    @property
    def stamp(self) -> Path:
        return self.object.with_suffix(".tidy")

    def has_passed(self) -> bool:
        """The object stands for the headers and the flags."""
        inputs = [path for path in (self.path, self.object, SETTINGS) if path.exists()]
        return self.stamp.exists() and all(
            path.stat().st_mtime < self.stamp.stat().st_mtime for path in inputs
        )


def group_sources(files: Iterable[Path]) -> list[list[Source]]:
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
            member = Source(source, BUILD / output.split()[0])
            if not member.has_passed():
                units[source.parent, target, flags, opens_llvm].append(member)
    return sorted(units.values(), key=len, reverse=True)


def check(unit: list[Source]) -> bool:
    *others, main = (source.path for source in unit)
    includes = [f"--extra-arg=-include{source}" for source in others]
    command = ["clang-tidy-22", "--quiet", "-p", str(BUILD), *includes, str(main)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        print(result.stdout, result.stderr, flush=True)
        return False
    for source in unit:
        source.stamp.parent.mkdir(parents=True, exist_ok=True)
        source.stamp.touch()
    return True


def main() -> None:
    units = group_sources([Path(line) for line in sys.stdin.read().splitlines()])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(check, units))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
