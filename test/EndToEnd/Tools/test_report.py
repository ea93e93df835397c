"""The page of --report: its data, and with --long what headless Chromium makes of it."""

import json
import os
import re
from pathlib import Path
from urllib.parse import unquote

import pytest

from support import onnx_text, tools
from support.digits_example import MODEL, PIXELS

HOSTILE = "</script><img src=x onerror=\"document.title='broken'\"><!--'\\"
FALLING_BACK = *tools.SPLIT, "--fault", "error@0"

# It searches, and then writes down what a reader would see.
PROBE = """<script>
  const start = performance.now();
  $("#search").value = WANTED;
  $("#search").oninput();
  const read = (query) => [...document.querySelectorAll(query)].map((each) => each.textContent);
  const isPainted = (canvas, [red, green, blue]) =>
    canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(
      (_, at, bytes) => bytes[at] == red && bytes[at + 1] == green && bytes[at + 2] == blue);
  const seen = {
    ms: performance.now() - start, title: document.title, chosen: read(".chosen span"),
    fallbacks: read("#fallbacks li"), kernels: read("#kernels .list .row"), legend: read(".key"),
    elements: document.querySelectorAll("*").length, images: document.images.length,
    hasFailure: isPainted($("#timeline"), [208, 48, 48]),
    hasArena: !$("#arena").hidden && isPainted($("#arena"), [123, 138, 160]), loadMs: start,
  };
  document.body.textContent = "SEEN" + encodeURIComponent(JSON.stringify(seen));
</script>"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_data(function):
    text = Path("report.html").read_text()
    return json.loads(re.search(rf"<script>{function}\((.*?)\)</script>", text, re.S)[1])


def look(wanted):
    probe = PROBE.replace("WANTED", json.dumps(wanted).replace("<", "\\u003c"))
    Path("probed.html").write_text(Path("report.html").read_text() + probe)
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync user-data-dir=profile dump-dom"
    flags += " no-sandbox" * (os.geteuid() == 0)
    page = Path("probed.html").absolute().as_uri()
    dom = tools.command("chromium", *(f"--{flag}" for flag in flags.split()), page)
    return json.loads(unquote(re.search(r"SEEN(%7B[^<\s]*)", dom)[1]))


def write_chain(length, last_name):
    nodes = " ".join(f"v{n + 1} = {'Softmax' if n % 8 else 'Neg'}(v{n})" for n in range(length))
    model = onnx_text.parse(f"g (float[4,64] v0) => (float[4,64] v{length}) {{ {nodes} }}")
    model.graph.node[-1].name = last_name
    return onnx_text.save(model, Path())


def test_it_has_the_plan_and_an_arena_in_which_nothing_overlaps():
    plain = tools.compile_model(MODEL, Path("plain.o"), *tools.SPLIT)
    flags = "--report", "report.html", "--explain-format=json"
    explained = json.loads(tools.tool("nn-compile", MODEL, "-o", "m.o", *tools.SPLIT, *flags))
    assert Path("m.o").read_bytes() == plain.read_bytes()
    model = read_data("showModel")
    split, on_cpu = model["plans"]
    assert split["steps"] == explained["steps"]
    assert [op["reads"] for op in on_cpu["steps"][0]["ops"][:3]] == [[], [0], [1]]
    for buffers in split["buffers"], model["scratch"][on_cpu["regions"][0]]["buffers"]:
        assert len(buffers) > 1
        for index, (first, last, offset, size) in enumerate(buffers):
            for begin, end, place, room in buffers[:index]:
                assert last < begin or end < first or not -size < offset - place < room


def test_a_run_adds_its_times_and_needs_the_source(compiled):
    run = tools.run_model(MODEL, [PIXELS], *FALLING_BACK, "--report", "report.html")
    measured = read_data("showRun")
    assert measured["summary"]["steps"] == run.report["steps"]
    assert any(each["kernel"].startswith("conv") and each["gops"] for each in measured["kernels"])
    command = "nn-run", compiled(MODEL), "--report", "report.html"
    assert "needs the source model" in onnx_text.refusal(tools.tool, *command)


def test_a_name_cannot_end_a_script():
    tools.tool("nn-run", write_chain(2, HOSTILE), "--report", "report.html")
    assert read_data("showModel")["plans"][0]["steps"][0]["ops"][-1]["node"] == HOSTILE
    assert HOSTILE in [each["node"] for each in read_data("showRun")["kernels"]]
    assert "<img" not in Path("report.html").read_text()


@pytest.mark.long
def test_a_fallback_shows_in_a_browser():
    tools.run_model(MODEL, [PIXELS], *FALLING_BACK, "--report", "report.html")
    seen = look("nn.conv2d")
    assert seen["hasFailure"]
    assert re.fullmatch(r"Step 0 \(npu\) ran on cpu: .*injected.*", seen["fallbacks"][0])
    assert seen["chosen"][4] == "0 on npu"
    assert [key.split(":")[0] for key in seen["legend"]] == ["npu", "cpu"]
    assert any("conv" in row for row in seen["kernels"])


@pytest.mark.long
def test_5000_ops_stay_usable_and_names_stay_text():
    tools.tool("nn-run", write_chain(5000, HOSTILE), "--report", "report.html")
    seen = look("<img")
    print(f"loaded in {seen['loadMs']:.0f} ms, searched in {seen['ms']:.0f} ms")
    assert seen["legend"] == ["cpu: 5000 ops"]
    assert (seen["chosen"][2], seen["title"], seen["images"]) == (HOSTILE, "model.onnx", 0)
    assert seen["hasArena"]
    assert not seen["hasFailure"]
    assert seen["elements"] < 1000
    assert seen["ms"] < 1000
