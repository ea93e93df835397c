"""Models run as WebAssembly modules, through the JavaScript loader."""

import functools
import http.server
import os
import queue
import subprocess
import threading
import urllib.parse

import numpy as np
import pytest

from support import REPOSITORY, cross, digits_example, goldens, onnx_text, tools, webassembly

MODELS = goldens.model_names() if goldens.MANIFEST.exists() else ["kws_dscnn_int8"]


@pytest.mark.long(unless=lambda name: name == "kws_dscnn_int8")
@pytest.mark.parametrize("name", MODELS)
def test_a_model_matches_its_goldens(name, wasm_prefix, golden, tmp_path):
    model = golden(name)
    module = webassembly.link(model.path, tmp_path, wasm_prefix)
    model.check(webassembly.run(module, model.inputs).outputs)


def test_the_loader_is_small_and_explains_mistakes(wasm_prefix, tmp_path):
    text = """f (float[n, 2] x, int64[1] i) => (float[1, 2] y, float[n, 2] z) {
        y = Gather(x, i)
        z = Neg(x)
    }"""
    module = webassembly.link(onnx_text.save(text, tmp_path), tmp_path, wasm_prefix)
    assert module.stat().st_size + module.with_name("nn-mlir.js").stat().st_size < 100_000
    (module.parent / "main.js").write_text(
        """import { readFileSync } from "node:fs";
        import { load } from "./nn-mlir.js";
        const model = await load(readFileSync(process.argv[2]));
        const x = (n) => ({ data: new Float32Array(2 * n).map((_, i) => i), shape: [n, 2] });
        const one = BigInt64Array.of(1n);
        const kept = model.run(x(2), one);
        for (const run of [
          () => model.inputs.map(({ name, type, shape }) => `${name} ${type} ${shape}`).join(),
          () => model.run(x(3_000_000), one)[1].data.at(-1),
          () => model.run(x(2), BigInt64Array.of(2n ** 32n + 1n))[0].data.join(),
          () => kept.map(({ data, shape }) => `${data} in ${shape}`).join(),
          () => model.run(x(2)),
          () => model.run(x(2).data, one),
          () => model.run(x(2), Int32Array.of(1)),
          () => model.run({ ...x(2), shape: [3, 2] }, one),
          () => model.entry("other"),
        ]) try { console.log(run()); } catch (error) { console.log(error.message); }"""
    )
    printed = tools.command("node", module.parent / "main.js", module).splitlines()
    assert "must lie between -2 and 1" in printed.pop(2)
    assert printed == [
        "x float32 -1,2,i int64 1",
        "-5999999",
        "2,3 in 1,2,0,-1,-2,-3 in 2,2",
        "the model takes 2 inputs, not 1",
        "input 0 ('x') has a dynamic shape: give it as { data, shape }",
        "input 1 ('i') is int64, and needs a BigInt64Array",
        "input 0 ('x') is float32[3x2], which is 24 bytes, but its buffer has 16",
        "the model has no entry 'other'; it has 'main'",
    ]


# Draws the example's own digit, with a square of ink for each cell.
DRAWING = """<script type="module">
  const canvas = document.querySelector("canvas");
  while (!canvas.onpointerdown) await new Promise((resume) => setTimeout(resume, 10));
  const pen = canvas.getContext("2d");
  CELLS.forEach((ink, cell) => pen.fillRect((cell % 8) * 32, (cell >> 3) * 32, 32, 2 * ink));
  canvas.onpointerdown({ type: "pointerdown", buttons: 1, offsetX: -99, offsetY: -99 });
  await fetch("answer?" + document.querySelector("output").value);
</script>"""


@pytest.mark.long
def test_the_page_classifies_a_drawing(wasm_prefix, tmp_path):
    site = tmp_path / "site"
    cross.build_project(REPOSITORY / "examples/web", site, wasm_prefix, *webassembly.TOOLCHAIN)
    with (site / "index.html").open("a") as page:
        page.write(DRAWING.replace("CELLS", str(np.ravel(digits_example.PIXELS).tolist())))
    answers = queue.Queue()

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            if self.path.startswith("/answer"):
                answers.put(urllib.parse.unquote(self.path))

    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Handler, directory=site)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        options = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", *quiet]
        options += [f"--user-data-dir={tmp_path}/profile"] + ["--no-sandbox"] * (os.geteuid() == 0)
        with subprocess.Popen(
            ["chromium", *options, f"http://127.0.0.1:{server.server_port}/"]
        ) as browser:
            try:
                assert f"The digit is {digits_example.LABEL}," in answers.get(timeout=120)
            finally:
                browser.terminate()
                server.shutdown()
