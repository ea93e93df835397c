"""Stored objects, one of each ABI version, run with today's runtime.

released/README.md says how they were made. They must never be made again.
"""

import shutil
from pathlib import Path

import pytest

from support import digits_example, litert, onnx_text, tools

RELEASED = Path(__file__).with_name("released")


def link(folder):
    sources = digits_example.FOLDER / "main.c", folder / "digits.o"
    return tools.link_program(folder / "digits", f"-I{folder}", *sources)


def copy(version, folder):
    """Returns the object, and where its nn_model has the version."""
    shutil.copytree(RELEASED / f"abi{version}", folder, dirs_exist_ok=True)
    contents = bytearray((folder / "digits.o").read_bytes())
    return contents, contents.index(b"NMDL") + 4


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_a_stored_object_runs_and_falls_back(version, tmp_path):
    contents, place = copy(version, tmp_path)
    assert contents[place] == version
    (scores,) = litert.expected_outputs(digits_example.MODEL, [digits_example.PIXELS])
    program = link(tmp_path)
    for options, outcome in ([], "ran on npu"), (["--fail"], "fell back from npu"):
        output = tools.command(program, *options)
        assert f"The digit is {scores.argmax()}, with probability {scores.max():.3f}" in output
        assert output.count(outcome) == 2


def test_a_newer_object_is_refused_by_name(tmp_path):
    contents, place = copy(3, tmp_path)
    contents[place] = 200
    (tmp_path / "digits.o").write_bytes(contents)
    assert "model 'digits' has ABI version 200" in onnx_text.refusal(tools.command, link(tmp_path))


def test_a_state_that_was_saved_is_restored(nn, tmp_path):
    text = """g (float[N] x, float[P] past) => (float[T] y, float[T] next) {
      next = Concat <axis = 0> (past, x)
      y = Neg(next)
    }"""
    model = nn.compile(onnx_text.save(text, tmp_path), cpu="native", state={"past": "next"})
    saved = "4e4e53544154453124793cd1adb150a1010000000000000002000000000000000000803f00000040"
    model.restore_state(bytes.fromhex(saved))
    assert model.run([3.0])[0].tolist() == [-1, -2, -3]
