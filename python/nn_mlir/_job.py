"""One compile: from the cache, or else through PyTorch's exporter and nn-compile."""

import contextlib
import os
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _cache
from ._compiler import CompileError, Outcome, find_compiler, run_compiler
from ._model import Model
from ._options import RunOptions
from ._runtime import ArgumentError


def export(model: Any, example_inputs: Any, dynamic_shapes: Any, folder: Path) -> Path:
    from . import _export

    path = folder / "model.onnx"
    try:
        _export.export(model, example_inputs, dynamic_shapes, path)
    except _export.ExportError as error:
        raise CompileError(str(error)) from error.__cause__
    return path


def _describe_cpu() -> list[str]:
    with open("/proc/cpuinfo") as lines:
        first = lines.read().partition("\n\n")[0].splitlines()
    return [line for line in first if line.startswith(("model", "flags", "Features", "CPU"))]


def _describe_compiler() -> list[tuple[int, int]]:
    """Two builds of one version may differ."""
    program = find_compiler()
    files = [program, *program.parents[1].glob("libexec/nn-mlir/libNNCompiler.so")]
    return [(status.st_size, status.st_mtime_ns) for status in map(os.stat, files)]


@dataclass(frozen=True)
class Job:
    """A source is a path, after "ENTRY=" if it has a name."""

    sources: Sequence[str]
    flags: Sequence[str]
    progress: bool | None
    options: RunOptions

    def _split(self) -> list[tuple[str, Path]]:
        return [
            ("", Path(text)) if "=" not in text or os.path.exists(text) else self._named(text)
            for text in self.sources
        ]

    @staticmethod
    def _named(text: str) -> tuple[str, Path]:
        entry, _, path = text.partition("=")
        return entry, Path(path)

    def compile(self, library: Path) -> Outcome:
        with tempfile.TemporaryDirectory() as temporary:
            sources = list(self.sources)
            # The compiler would look for a Python, which need not be this one.
            for index, (entry, path) in enumerate(self._split()):
                if path.suffix == ".pt2" and path.is_file():
                    (folder := Path(temporary, str(index))).mkdir()
                    exported = export(path, None, None, folder).rename(folder / f"{path.stem}.onnx")
                    sources[index] = f"{entry}={exported}" if entry else str(exported)
            outcome = run_compiler([*self.flags, "--", *sources], library, self.progress)
        return Outcome(outcome.notes, [file for file in outcome.read_files if file.exists()])

    def _open_entry(self, cache: Path, hashes: Sequence[str]) -> _cache.Entry:
        sources = self._split()
        base = sources[0][1].parent.resolve()
        key = [
            _describe_compiler(),
            "--cpu=native" in self.flags and _describe_cpu(),
            self.flags,
            hashes,
            # Several files give their names to their entries, and each may have weights beside it.
            [(entry, len(sources) > 1 and os.path.relpath(path, base)) for entry, path in sources],
        ]
        return _cache.Entry(cache, key, base)

    def load(self, cache: Path | None, limit: int) -> tuple[Model, str]:
        """Gives the compiler's notes too. A cache that cannot be used is no error."""
        start, entry, hashes = time.time_ns(), None, {}
        files = [path for _, path in self._split()]
        devices = [
            flag.removeprefix("--devices=") for flag in self.flags if flag.startswith("--devices=/")
        ]
        files += map(Path, devices)
        # A pipe can be read only once.
        if cache and self.sources and all(map(Path.is_file, files)):
            # Another process may remove the entry at any time.
            with contextlib.suppress(OSError, ArgumentError):
                hashes = {file: _cache.hash_file(file) for file in files}
                entry = self._open_entry(cache, [hashes[file] for file in files])
                if (notes := entry.find()) is not None:
                    return Model(entry.folder / _cache.LIBRARY, **self.options), notes

        # A loaded model no longer needs its files.
        with tempfile.TemporaryDirectory() as temporary:
            (folder := Path(temporary, "entry")).mkdir()
            outcome = self.compile(folder / _cache.LIBRARY)
            model = Model(folder / _cache.LIBRARY, **self.options)
            with contextlib.suppress(OSError):
                read = [*files, *outcome.read_files]
                if entry and all(file.stat().st_ctime_ns < start for file in read):
                    others = [file for file in outcome.read_files if file not in hashes]
                    entry.store(folder, others, outcome.notes, limit)
        return model, outcome.notes
