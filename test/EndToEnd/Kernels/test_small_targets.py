"""Each kernel's remainders, and each ONNX op, on the targets with 32-bit pointers."""

import functools
import random
import shutil

import pytest

from Kernels import cases, isas
from Kernels.test_remainders import FAMILIES, PRECISIONS
from Kernels.tester import Model
from ONNX import onnx_node_cases
from support import cortex_m, cross, tools, webassembly

pytestmark = pytest.mark.long

LANES = 4
# Of each kind, since emulators are slow.
CASES = 4
CORES = {"dsp": "cortex-m4", "helium": "cortex-m55"}


def prepare(isa, path, request):
    """Gives a function from inputs to outputs."""
    if isa == "simd128":
        module = webassembly.link(path, path.parent, request.getfixturevalue("wasm_prefix"))
        return lambda inputs: webassembly.run(module, inputs).outputs
    if isa == "neon32":
        runner = [*cross.ARMV7_QEMU, request.getfixturevalue("armv7_prefix") / "bin/nn-run"]
        library = tools.compile_model(
            path, path.with_suffix(".so"), "--target=armv7-linux-gnueabihf"
        )
        return lambda inputs: tools.run_model(library, inputs, "--threads=3", runner=runner).outputs
    prefix = request.getfixturevalue("cortex_m_prefix")(CORES[isa])
    return functools.partial(
        cortex_m.run, path, folder=path.parent, cpu=CORES[isa], prefix=prefix, is_large=True
    )


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.__name__)
@pytest.mark.parametrize("isa", isas.SMALL_TARGETS)
def test_results_match_numpy(isa, family, seed, request, tmp_path):
    picker = random.Random(f"{isa} {seed}")
    for kind in FAMILIES[family][0]:
        if kind in PRECISIONS:
            continue
        maker, chosen = cases.Maker(kind), []
        for is_dynamic in [False] if isa in CORES else [False, True]:
            every = list(family(LANES, is_dynamic, kind))
            chosen += [make(maker) for make in picker.sample(every, min(len(every), CASES))]
        model, path = Model(chosen), tmp_path / f"{kind}/model.mlir"
        path.parent.mkdir()
        path.write_text(model.text)
        model.check(prepare(isa, path, request), count=1 if isa in CORES else 2)


@pytest.mark.parametrize("case", onnx_node_cases.one_for_each_op(), ids=lambda case: case.name)
@pytest.mark.parametrize("isa", isas.SMALL_TARGETS)
def test_an_onnx_op(isa, case, request, tmp_path):
    path = tmp_path / "model.onnx"
    shutil.copy(case.path, path)
    if isa in CORES and "?" in tools.tool("nn-translate", "--import-onnx", path):
        pytest.skip("firmware has fixed shapes")
    case.check(prepare(isa, path, request)(case.load("input")))
