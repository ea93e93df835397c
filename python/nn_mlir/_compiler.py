"""Runs nn-compile as a child, so that LLVM stays out of the caller's process."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ._runtime import Error


class CompileError(Error):
    """Its text is the compiler's, with a line for each cause."""


@dataclass(frozen=True)
class Outcome:
    notes: str
    read_files: list[Path]


def find_compiler() -> Path:
    """It is in the package, or in the prefix into which the self-contained wheel went."""
    for folder in Path(__file__).parents:
        if (program := folder / "bin/nn-compile").exists():
            return program
    raise CompileError(f"the installation in {Path(__file__).parent} lacks nn-compile")


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


def run_compiler(arguments: Sequence[str], library: Path, progress: bool | None) -> Outcome:
    with tempfile.TemporaryFile() as messages, tempfile.TemporaryDirectory() as folder:
        listing = Path(folder, "inputs")
        command = [os.fspath(find_compiler()), f"-o={library}", f"--list-inputs={listing}"]
        if _is_watched() if progress is None else progress:
            command.append("--print-progress")
        shown = ""
        with subprocess.Popen(
            [*command, *arguments], stdout=subprocess.PIPE, stderr=messages, errors="replace"
        ) as compiler:
            try:
                for line in compiler.stdout or ():
                    shown = line.rstrip().ljust(len(shown))
                    print(shown, end="\r", file=sys.stderr, flush=True)
                compiler.wait()
            finally:
                # A notebook's interrupt reaches only this process.
                compiler.terminate()
                compiler.wait()
                if shown:
                    print(" " * len(shown), end="\r", file=sys.stderr, flush=True)
        messages.seek(0)
        text = messages.read().decode(errors="replace").strip()
        if compiler.returncode != 0:
            raise CompileError(text or f"nn-compile ended with status {compiler.returncode}")
        paths = filter(None, listing.read_bytes().split(b"\0"))
        return Outcome(text, [Path(os.fsdecode(path)) for path in paths])
