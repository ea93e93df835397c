import re
import sys
import zipfile
from pathlib import Path

import pytest

from PyTorch.architectures import TIMM, TRANSFORMERS
from support import REPOSITORY, onnx_text, tools

CHECKS = Path(__file__).with_name("checks.py")
PAGE = REPOSITORY / "docs/pytorch.md"


@pytest.fixture
def python(site, tmp_path, monkeypatch):
    """Runs the Python that has PyTorch."""
    program = REPOSITORY / "build/exporters/bin/python"
    assert program.exists(), "scripts/test.sh --long installs PyTorch"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.setenv("NN_MODEL_CACHE", str(tmp_path / "cache"))
    return lambda *arguments: tools.command(program, *arguments)


@pytest.mark.long
@pytest.mark.parametrize("name", [*TIMM, *TRANSFORMERS])
def test_an_architecture_matches_pytorch(python, name):
    python(CHECKS, "from_timm" if name in TIMM else "from_transformers", name)


@pytest.mark.long
def test_modules(python):
    python(CHECKS, "modules")


@pytest.mark.long
def test_exported_programs(python):
    python(CHECKS, "programs", tools.BUILD / "bin")


@pytest.mark.long
def test_the_back_end_of_torch_compile(python):
    python(CHECKS, "backend")


@pytest.mark.long
def test_the_manuals_examples(python):
    code = "\n".join(re.findall(r"^```python\n(.*?)^```", PAGE.read_text(), re.S | re.M))
    assert python("-c", code).splitlines() == re.findall(r"print\(.*\)  # (.*)", code)


def test_the_manual_lists_the_architectures():
    rows = re.findall(r"^\| (?:timm|transformers) .*", PAGE.read_text(), re.M)
    assert [re.findall("`(.*?)`", row) for row in rows] == [TIMM, [*TRANSFORMERS]]


def test_without_pytorch_a_program_gets_advice(nn, tmp_path, monkeypatch):
    with zipfile.ZipFile(path := tmp_path / "model.pt2", "w") as archive:
        archive.writestr("model/archive_format", "pt2")
    with pytest.raises(nn.CompileError, match="pip install torch onnxscript"):
        nn.compile(path)
    for folder, cause in (Path(sys.executable).parent, "lacks"), (tmp_path, "needs python3"):
        monkeypatch.setenv("PATH", str(folder))
        message = onnx_text.refusal(tools.compile_model, path, tmp_path / "m.o")
        assert cause in message
        assert "pip install torch onnxscript" in message
