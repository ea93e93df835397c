"""Compiled models are kept, and never taken for another's."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from support import onnx_text, tools
from support.digits_example import MODEL

SCALE = "g (float[300] x) => (float[300] y) { y = Mul(x, w) }"


def write(folder, factor, **saving):
    folder.mkdir(exist_ok=True)
    model = onnx.load(path := onnx_text.write(SCALE, folder, w=np.full(300, factor, "f4")))
    (folder / "weights").unlink(missing_ok=True)
    onnx.save(model, path, location="weights", **saving)
    return path


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("NN_MODEL_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "nn-mlir"


@pytest.fixture
def trial(nn, cache, monkeypatch):
    """Gives a model's factor, and whether the compiler ran."""
    runs, run = [], nn._job.run_compiler
    monkeypatch.setattr(nn._job, "run_compiler", lambda *given: runs.append(1) or run(*given))

    def compile_and_run(path, **options):
        runs.clear()
        model = nn.compile(path, **{"cpu": "native", **options})
        return model.run(np.ones(300, "f4"))[0][0], bool(runs)

    return compile_and_run


def test_the_key_is_content_and_options(trial, cache, tmp_path):
    assert trial(path := write(tmp_path / "a", 2)) == (2, True)
    assert trial(write(tmp_path / "b", 2), threads=1) == (2, False)
    assert trial(path, separate_weights=True) == (2, True)
    assert trial(path, separate_weights=True) == (2, False)
    assert trial(path, cache=False) == (2, True)
    assert trial(write(tmp_path / "a", 3)) == (3, True)
    assert len(list(cache.iterdir())) == 3


def test_another_compiler_starts_afresh(nn, trial, tmp_path, monkeypatch):
    assert trial(path := write(tmp_path / "a", 2)) == (2, True)
    newer = shutil.copy(nn._job.find_compiler(), tmp_path)
    monkeypatch.setattr(nn._job, "find_compiler", lambda: Path(newer))
    assert trial(path) == (2, True)


def test_external_weights_count(trial, tmp_path):
    first, second = (write(tmp_path / f"{n}", n, save_as_external_data=True) for n in (2, 3))
    assert first.read_bytes() == second.read_bytes()
    assert trial(first) == (2, True)
    assert trial(shutil.copytree(first.parent, tmp_path / "moved") / first.name) == (2, False)
    assert trial(second) == (3, True)
    np.full(300, 4, "f4").tofile(second.with_name("weights"))
    assert trial(second) == (4, True)


def test_the_device_file_counts(nn, cache, tmp_path):
    devices, plans = tmp_path / "devices.json", []
    for text in tools.SIM_CONV.read_text(), '{"devices": []}':
        devices.write_text(text)
        plans.append(nn.compile(MODEL, devices=devices, policy="per-op", cpu="native").plan)
    assert [{step.device for step in plan} for plan in plans] == [{"cpu", "npu"}, {"cpu"}]


def test_a_damaged_entry_is_replaced(trial, cache, tmp_path):
    trial(path := write(tmp_path / "a", 2))
    (library,) = cache.glob("*/model.so")
    library.write_bytes(library.read_bytes().replace(*map(bytes, np.float32([[2], [9]]))))
    assert [trial(path), trial(path)] == [(2, True), (2, False)]


def test_the_least_recently_used_goes(trial, cache, tmp_path):
    a, b, c = (write(tmp_path / f"{n}", n) for n in (2, 3, 4))
    trial(a)
    room = {"cache_size": sum(file.stat().st_size for file in cache.glob("*/*")) * 5 // 2}
    (cache / "notes").mkdir()
    compiled = [trial(path, **room)[1] for path in (b, a, c, a, b)]
    assert compiled == [True, False, True, False, True]
    assert (cache / "notes").exists()


def test_a_folder_that_is_unusable_or_open_to_others_is_passed_over(trial, cache, tmp_path):
    trial(path := write(tmp_path / "a", 2))
    cache.chmod(0o777)
    assert trial(path) == trial(path, cache=path / "folder") == (2, True)


def test_progress_is_shown_and_an_interrupt_ends_the_compiler(site, tmp_path):
    """The compiler waits for a pipe, for as long as we like."""
    os.mkfifo(model := tmp_path / "model.onnx")
    # A shell's background job inherits an ignored SIGINT, and Python would leave it so.
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    script += "import sys, nn_mlir; nn_mlir.compile(sys.argv[1], progress=True)"
    command = [sys.executable, "-c", script, model]
    with subprocess.Popen(command, cwd=site, stderr=subprocess.PIPE, text=True) as python:
        assert python.stderr.readline() == "compiling: 1 s, now import\n"
        (compiler,) = Path(f"/proc/{python.pid}/task/{python.pid}/children").read_text().split()
        python.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in python.communicate(timeout=30)[1]
    assert not Path("/proc", compiler).exists()
