"""Compiled models in the user's cache folder.

An entry is a folder, named by a hash of all that is known before a compile. Its manifest has the
hashes of its own files, and of those that the compiler read besides, such as external weights.
"""

import contextlib
import hashlib
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

LIBRARY = "model.so"
_MANIFEST = "manifest.json"
_ENTRY = re.compile(r"nn-[0-9a-f]{64}")
_UNFINISHED = "nn-unfinished-"
_ABANDONED_AFTER_SECONDS = 24 * 3600


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def default_folder() -> Path:
    if folder := os.environ.get("NN_MODEL_CACHE"):
        return Path(folder)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "nn-mlir")


def _holds(folder: Path, hashes: Mapping[str, str]) -> bool:
    return all(hash_file(folder / name) == wanted for name, wanted in hashes.items())


def _size(entry: Path) -> int:
    return sum(file.stat().st_size for file in entry.iterdir())


class Entry:
    """`base` is the model's folder, so that a model may move with its weights."""

    def __init__(self, cache: Path, key: object, base: Path) -> None:
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = cache.stat()
        # What it holds is code.
        if status.st_uid != os.geteuid() or status.st_mode & 0o022:
            raise PermissionError(f"others may write to '{cache}'")
        self._cache, self._base = cache, base
        self.folder = cache / f"nn-{hashlib.sha256(json.dumps(key).encode()).hexdigest()}"

    def find(self) -> str | None:
        """The compiler's notes, if the entry is there, whole and up to date."""
        with contextlib.suppress(OSError, ValueError, KeyError):
            manifest = json.loads((self.folder / _MANIFEST).read_text())
            if _holds(self._base, manifest["read"]) and _holds(self.folder, manifest["files"]):
                os.utime(self.folder)
                return str(manifest["notes"])
        return None

    def store(self, source: Path, read: list[Path], notes: str, limit: int) -> None:
        """Takes the files of the folder `source`."""
        if _size(source) > limit:
            return
        manifest = {
            "files": {file.name: hash_file(file) for file in source.iterdir()},
            "read": {os.path.relpath(file, self._base): hash_file(file) for file in read},
            "notes": notes,
        }
        with tempfile.TemporaryDirectory(prefix=_UNFINISHED, dir=self._cache) as staging:
            fresh = Path(shutil.move(source, staging))
            (fresh / _MANIFEST).write_text(json.dumps(manifest))
            shutil.rmtree(self.folder, ignore_errors=True)
            fresh.rename(self.folder)
        self._trim(limit)

    def _trim(self, limit: int) -> None:
        """The least recently used go first. Other files in the folder are not ours."""
        entries = []
        for path in self._cache.iterdir():
            # Another process may be trimming too.
            with contextlib.suppress(OSError):
                age = time.time() - path.stat().st_mtime
                if _ENTRY.fullmatch(path.name):
                    entries.append((path != self.folder, age, _size(path), path))
                elif path.name.startswith(_UNFINISHED) and age > _ABANDONED_AFTER_SECONDS:
                    shutil.rmtree(path)
        for _, _, size, path in sorted(entries):
            if (limit := limit - size) < 0:
                shutil.rmtree(path, ignore_errors=True)
