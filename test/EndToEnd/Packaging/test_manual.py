"""The manual's commands and examples run, in a folder that looks like a built checkout."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from support import REPOSITORY, decoder, digits_example, litert, onnx_text, tools
from support.digits_example import MODEL, PIXELS
from support.tflite_writer import Model

PAGES = {path.name: path for path in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]}
TARGET_PAGES = sorted(REPOSITORY.glob("docs/targets/*.md"))
PROGRAM = re.compile(r"(build/bin/)?nn-[a-z-]+ |cc |cmake |LD_LIBRARY_PATH=")
# The tests of drivers, calibration and packages run these.
RUN_ELSEWHERE = re.compile(r"/tmp/plugin|onednn|--calibrate|pkg-config")

TWO_OUTPUTS = """g (float[1,8,8,1] x) => (float[1,1,8,1] y0, float[1,1,8,2] y1)
    <float[1,8,1,1] filter = {1, 2, 3, 4, 5, 6, 7, 8}, float[1,2] head = {2, -1}> {
    y0 = Conv(x, filter)
    y1 = MatMul(y0, head) }"""

C_NAMES = """#include "digits.h"
#include "faces.h"
#include "held_out_digit.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define OK(call) if (call) return fputs(nn_last_error(), stderr), 1
static int next_frame(float *) { static int left = 2; return left--; }
int main(void) {
  float image[64], scores[10] = {0}, *boxes = NULL;
  size_t capacity = 0;
  int64_t height = 4, width = 5;
  nn_compilation *compilation;
  nn_execution *execution, *detector, *tracker;
  memcpy(image, held_out_digit, sizeof image);
  OK(nn_compilation_create(&digits_model, &compilation) || nn_compilation_finish(compilation));
  OK(nn_execution_create(compilation, &execution));
  OK(nn_execution_set_input(execution, 0, image, sizeof image));
  OK(nn_execution_set_output(execution, 0, scores, sizeof scores));
  detector = execution;
  float tracks[10];
  OK(nn_execution_create(compilation, &tracker) || digits_run(tracker, image, tracks));
"""


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(), re.S | re.M)


def all_commands(path):
    prose = re.sub(r"^```.*?^```", "", path.read_text(), flags=re.S | re.M)
    return re.findall(r"^    (\S.*)", prose.replace("\\\n", ""), re.M)


def commands(page):
    lines = all_commands(PAGES[page])
    return [line for line in lines if PROGRAM.match(line) and not RUN_ELSEWHERE.search(line)]


@pytest.fixture
def _in_a_checkout(tmp_path, monkeypatch):
    """It also has the files that the pages speak of as the reader's own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tools.BUILD / "bin"), prepend=":")
    Path("build").symlink_to(tools.BUILD)
    for name in "examples", "include":
        Path(name).symlink_to(REPOSITORY / name)
    shutil.copytree(digits_example.FOLDER, ".", dirs_exist_ok=True)
    shutil.copy(MODEL, "model.tflite")
    model = onnx_text.parse(TWO_OUTPUTS)
    model.graph.node[0].name, model.graph.node[1].name = "/stem/Conv", "/head/MatMul"
    np.save("x.npy", PIXELS)
    for index, y in enumerate(onnx_text.run_reference(onnx_text.save(model, Path()), [PIXELS])):
        np.save(f"y{index}.npy", y)
    (device,) = json.loads(tools.SIM_CONV.read_text())["devices"]
    devices = [device | {"name": name, "ops": ["*"]} for name in ("gpu", "npu")]
    Path("machine.json").write_text(json.dumps({"devices": devices}))


def add_files_of(page):
    if page == "README.md":
        Path("main.c").write_text(examples(page, "c")[0])
    elif page == "nnapi.md":
        Path("app.c").write_text("""#include "nn/NNAPI/NeuralNetworks.h"
            int main(void) { uint32_t n = 0; return ANeuralNetworks_getDeviceCount(&n) || !n; }""")
    elif page == "language-models.md":
        decoder.write(Path(), has_past=False).rename("first.onnx")
        decoder.write(Path(), prefix="past_key_values")
    elif page == "dynamic-shapes.md":
        vad = "g (int64 sr, float[N] x) => (float[N] y) { f = Cast<to=1>(sr) y = Div(x, f) }"
        onnx.save(onnx_text.parse(vad), "vad.onnx")
        onnx_text.save("g (int64[B,N] ids) => (int64[B,N] y) { y = Neg(ids) }", Path())
        source = Model()
        graph = source.add_graph()
        image = graph.input([1, 4, 4, 3], name="image")
        graph.output(graph.op("NEG", [image], result=graph.tensor([1, 4, 4, 3])))
        source.save(Path("model.tflite"))


@pytest.mark.usefixtures("_in_a_checkout")
@pytest.mark.parametrize(
    "page", [page for page in sorted(PAGES.keys() - {"tutorial.md"}) if commands(page)]
)
def test_commands(page, tmp_path):
    add_files_of(page)
    for line in commands(page):
        line = re.sub(r"/(tmp|opt)/", f"{tmp_path}/", line)
        tools.command("bash", "-o", "pipefail", "-c", line)
    if page == "README.md":
        (scores,) = litert.expected_outputs(MODEL, [PIXELS * 0])
        assert float(tools.command("./a.out")) == pytest.approx(scores[0, 0], rel=1e-3)


@pytest.mark.usefixtures("_in_a_checkout")
def test_c_examples(tmp_path):
    """Each must leave the example's digit in `scores`, or else print what is expected."""
    faces = onnx_text.save("g (float[1,3,H,W] x) => (float[1,3,H,W] y) { y = Neg(x) }", Path())
    for model, name in (MODEL, "digits"), (faces, "faces"):
        flags = ["--name", name, "--header", f"{name}.h", "--cpu=native"]
        tools.compile_model(model, Path(f"{name}.o"), *flags)
    tools.compile_model(MODEL, Path("digits.so"), "--cpu=native")
    blocks = examples("c-api.md", "c") + examples("isolation.md", "c")
    assert len(blocks) == 5
    for code in blocks:
        before, after = "", f'printf("%d", scores[{digits_example.LABEL}] > 0.5f);'
        expected = "1"
        if "faces_run" in code:
            before = "OK(nn_execution_for_model(&faces_model, &execution));"
            after, expected = 'printf("%zu %d", capacity, boxes[2] == -image[2]);', "240 1"
        elif "nn_library_open" in code:
            after, expected = "", "pixels: float32, rank 4\n"
        Path("main.c").write_text(f"{C_NAMES}{before}\n{{{code}}}\n{after}}}")
        flags = ["-std=c2x", "-Wno-unused", "main.c", "digits.o", "faces.o"]
        assert tools.command(tools.link_program(tmp_path / "main", *flags)) == expected, code


@pytest.mark.usefixtures("_in_a_checkout")
def test_python_examples(site, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site))
    code = "".join(examples("python.md", "python") + examples("debugging.md", "python"))
    printed = tools.command(sys.executable, "-c", code).splitlines()
    assert printed == re.findall(r"print\(.*\)  # (.*)", code)
    (code,) = examples("README.md", "python")
    tools.command(sys.executable, "-c", code + "np.save('out.npy', outputs[1])")
    onnx_text.assert_same([np.load("out.npy")], [np.load("y1.npy")])


def test_the_readme_has_no_command_that_goes_untested():
    """test_example.py runs the first, and the second runs this."""
    others = set(all_commands(PAGES["README.md"])) - set(commands("README.md"))
    assert {line.split()[0] for line in others} == {"scripts/quickstart.sh", "scripts/test.sh"}


@pytest.mark.long
@pytest.mark.usefixtures("_in_a_checkout")
def test_the_tutorial(installed, monkeypatch):
    monkeypatch.setenv("PATH", str(REPOSITORY / "build/exporters/bin"), prepend=":")
    monkeypatch.setenv("PKG_CONFIG_PATH", "prefix/lib/pkgconfig")
    Path("prefix").symlink_to(installed)
    Path("export.py").write_text(*examples("tutorial.md", "python"))
    Path("main.c").write_text(*examples("tutorial.md", "c"))
    printed = [tools.command("bash", "-c", line) for line in all_commands(PAGES["tutorial.md"])]
    answers = [text for text in printed if text.startswith("class")]
    assert [text.split(",")[0] for text in answers] == [
        f"class {np.load('scores.npy').argmax()}"
    ] * 3
    assert re.search(r"on cpu\. .*SIGSEGV", answers[-1])


def test_device_files(tmp_path):
    whole, rule, device = examples("devices.md", "json")
    bounded = whole.replace('"nn.add"', rule)
    for text in whole, bounded, f'{{"devices": [{device}]}}':
        (tmp_path / "devices.json").write_text(text)
        options = ["--devices", tmp_path / "devices.json", "--cpu=native"]
        digits_example.check(tools.run_model(MODEL, [PIXELS], *options).outputs)


def test_the_readme_lists_every_page_and_every_link_leads_somewhere():
    table = PAGES["README.md"].read_text().split("## Manual")[1]
    assert {*re.findall(r"\(docs/(.*?)\)", table), "README.md"} == PAGES.keys()
    for page in TARGET_PAGES:
        assert f"(docs/targets/{page.name})" in PAGES["README.md"].read_text()
    for page in [*PAGES.values(), *TARGET_PAGES]:
        for file, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text()):
            text = (page.parent / file if file else page).read_text().lower()
            headings = re.findall(r"^#+ (.*)", text, re.M)
            anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
            assert anchor in ["", *anchors], f"{page.name} links to {file}#{anchor}"


def test_the_references_are_installed(installed):
    folder = installed / "share/doc/nn-mlir/docs"
    assert "### `nn.conv2d`" in (folder / "dialect.md").read_text()
    passes = "".join(path.read_text() for path in folder.glob("*-passes.md"))
    for name in re.findall(r"^\| `(nn-[a-z-]+)` \|", PAGES["architecture.md"].read_text(), re.M):
        assert f"-{name}`" in passes
