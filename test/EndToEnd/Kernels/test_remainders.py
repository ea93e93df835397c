"""Every kernel, at every remainder of its tiles and vectors, on every instruction set.

A dynamic case is compiled once and runs at all sizes. Each fixed size is code of its own, so
without --long only a few are taken, and others for each instruction set.
"""

import json
import random
import re

import pytest

from Kernels import cases, isas
from Kernels.tester import Model
from support import REPOSITORY, tools
from support.runtime import Execution

PRODUCTS = ["float32", "q8", "i16xi8"]
# The kinds of elements, and what the profile calls the family's kernel.
FAMILIES = {
    cases.convolutions: (PRODUCTS, "conv"),
    cases.transposed_convolutions: (["float32", "q8"], "conv"),
    cases.matrix_products: (PRODUCTS, "conv"),
    cases.depthwise_convolutions: (PRODUCTS, "depthwise"),
    cases.winograd_convolutions: (["float32"], "winograd input"),
    cases.elementwise_ops: (["float32", "q8", "float64", "int8", "int64"], "elementwise"),
    cases.reductions: (["float32", "q8", "int32"], "reduction"),
    cases.pools: (["float32", "q8"], "reduction"),
    cases.concatenations: (["float32", "int8"], "concat"),
    cases.serial_procedures: (["float32", "int32"], "serial"),
}
CASES_IN_SLICE, CASES_IN_MODEL = 2, 64


def list_tests():
    for family, (kinds, kernel) in FAMILIES.items():
        for isa in isas.ISAS.values():
            is_product = kernel in ("conv", "depthwise")
            own = [
                kind for kind in kinds if not isa.is_extension or (is_product and kind != "float32")
            ]
            if own:
                yield pytest.param(family, own, kernel, isa, id=f"{family.__name__}-{isa.name}")


def choose_cases(family, kinds, isa, is_long):
    for kind in kinds:
        maker, picker = cases.Maker(kind), random.Random(f"{kind} {isa.name}")
        for is_dynamic in True, False:
            every = list(family(isa.lanes, is_dynamic, kind))
            chosen = every if is_long else picker.sample(every, min(len(every), CASES_IN_SLICE))
            yield from (make(maker) for make in chosen)


@pytest.mark.parametrize(("family", "kinds", "kernel", "isa"), list(list_tests()))
def test_results_match_numpy(family, kinds, kernel, isa, is_long, runtime, tmp_path):
    chosen = sorted(choose_cases(family, kinds, isa, is_long), key=lambda case: len(case.runs))
    trace = tmp_path / "trace.json"
    for first in range(0, len(chosen), CASES_IN_MODEL):
        model, path = Model(chosen[first : first + CASES_IN_MODEL]), tmp_path / f"{first}.mlir"
        path.write_text(model.text)
        library = isas.build(path, isa, path.with_suffix(".so"))

        def run_on_threads(inputs, library=library):
            run = tools.run_model(library, inputs, "--threads", 3, "--trace", trace)
            assert run.report["variant"] == isa.name
            events = json.loads(trace.read_text())["traceEvents"]
            assert any(event["name"].startswith(kernel) for event in events)
            return run.outputs

        model.check(run_on_threads, count=1)
        model.check(Execution(runtime, library).run)


def test_no_instruction_set_is_left_out():
    (table,) = (REPOSITORY / "lib/CodeGen/CPU").rglob("Isa.cpp")
    entries = re.findall(r'\.name = "(\w+)".*?\.lanes = (\d+)', table.read_text(), re.DOTALL)
    assert dict(entries) == {isa.name: str(isa.lanes) for isa in isas.ISAS.values()}
