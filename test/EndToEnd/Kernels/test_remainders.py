"""Every kernel, at every remainder of its tiles and vectors, on every instruction set.

A dynamic case is compiled once and runs at all sizes. Each fixed size is code of its own, so
without --long only a few are taken, and others for each instruction set.
"""

import functools
import itertools
import json
import random
import re
from dataclasses import replace

import numpy as np
import pytest

from Kernels import cases, isas
from Kernels.tester import Model, Operand
from support import REPOSITORY, onnx_text, tools
from support.runtime import Execution

PRECISIONS = ["bfloat16", "float16"]
PRODUCTS = ["float32", *isas.BYTES, "i16xi8", *PRECISIONS]
STORED = ["stored_float16", "stored_bfloat16"]
# The kinds of elements, and what the profile calls the family's kernel.
FAMILIES = {
    cases.convolutions: (PRODUCTS, "conv"),
    cases.transposed_convolutions: (["float32", "q8", "u8", "bfloat16"], "conv"),
    cases.matrix_products: (PRODUCTS, "conv"),
    cases.deep_products: (PRODUCTS + STORED, "conv"),
    cases.depthwise_convolutions: (["float32", "q8", "u8", "i16xi8"], "depthwise"),
    cases.winograd_convolutions: (["float32", "q8", "u8", *STORED], "winograd"),
    cases.attentions: (["float32", "bfloat16"], "attention"),
    cases.large_attentions: (["bfloat16"], "attention"),
    cases.row_chains: (["float32"], "rows"),
    cases.elementwise_ops: (["float32", "q8", "float64", "int8", "int64"], "elementwise"),
    cases.casts: (cases.NUMBERS, "elementwise"),
    cases.reductions: (["float32", "q8", "int32"], "reduction"),
    cases.pools: (["float32", "q8"], "reduction"),
    cases.concatenations: (["float32", "int8"], "concat"),
    cases.serial_procedures: (["float32", "int32"], "serial"),
}
CASES_IN_SLICE, CASES_IN_MODEL = 2, 64


def has_kernels_of_its_own(isa, family):
    if family in (cases.deep_products, cases.large_attentions) or not isa.kinds:
        return True
    if family in (cases.depthwise_convolutions, cases.winograd_convolutions):
        return "i16xi8" in isa.kinds
    if family == cases.attentions:
        return isa.name in ("avx512bf16", "bf16")
    return FAMILIES[family][1] == "conv" and isa.name != "amx"


def list_tests():
    for (family, (kinds, kernel)), isa in itertools.product(FAMILIES.items(), isas.ISAS.values()):
        own = [
            kind for kind in kinds if (kind in isa.kinds if isa.kinds else kind not in PRECISIONS)
        ]
        for precision in "float32", *PRECISIONS:
            chosen = [
                kind for kind in own if (kind if kind in PRECISIONS else "float32") == precision
            ]
            if chosen and has_kernels_of_its_own(isa, family):
                name = f"{family.__name__}-{isa.name}-{precision}"
                yield pytest.param(family, chosen, kernel, isa, precision, id=name)


def choose_cases(family, kinds, isa, is_long):
    for kind in kinds:
        maker, picker = cases.Maker(kind), random.Random(f"{kind} {isa.name}")
        for is_dynamic in True, False:
            every = list(family(isa.lanes, is_dynamic, kind))
            count = min(len(every), CASES_IN_SLICE if len(kinds) <= 3 else 1)
            chosen = every if is_long else picker.sample(every, count)
            yield from (make(maker) for make in chosen)


def is_quick(family, isa):
    """An emulated set is slow on these, whose inner loops are those of the other products."""
    slow = cases.convolutions, cases.transposed_convolutions, cases.deep_products
    return isa.is_native() or family not in slow


@pytest.mark.long(unless=is_quick)
@pytest.mark.parametrize(("family", "kinds", "kernel", "isa", "precision"), list(list_tests()))
def test_results_match_numpy(
    family, kinds, kernel, isa, precision, is_long, runtime, request, tmp_path
):
    runner = request.getfixturevalue("arm_runner") if isa.is_arm() else None
    chosen = sorted(choose_cases(family, kinds, isa, is_long), key=lambda case: len(case.runs))
    trace = tmp_path / "trace.json"
    for first in range(0, len(chosen), CASES_IN_MODEL):
        model, path = Model(chosen[first : first + CASES_IN_MODEL]), tmp_path / f"{first}.mlir"
        path.write_text(model.text)
        library = isas.build(path, isa, path.with_suffix(".so"), precision)
        launched = []

        def run_on_threads(inputs, library=library, launched=launched):
            run = tools.run_model(library, inputs, "--threads", 3, "--trace", trace, runner=runner)
            assert run.report["variant"] == isa.name
            events = json.loads(trace.read_text())["traceEvents"]
            launched.extend(event["name"] for event in events)
            return run.outputs

        model.check(run_on_threads, count=None if is_long else 2)
        assert any(name.startswith(kernel) for name in launched)
        if not runner:
            model.check(Execution(runtime, library).run)


def test_no_tile_reaches_into_another_threads_pixels(arm_runner, tmp_path):
    """The last block of channels is narrower, so its tiles do not divide a piece of the row."""
    maker, window = cases.Maker("u8"), (3, 1, 1, (1, 1))
    images = [(2, 9, 50), (1, 8, 70)]
    model = Model([cases.convolve(images, 5, 19, window)(maker)])
    (path := tmp_path / "m.mlir").write_text(model.text)
    library = isas.build(path, isas.ISAS["neon"], tmp_path / "m.so")
    model.check(
        lambda inputs: tools.run_model(library, inputs, "--threads", 3, runner=arm_runner).outputs,
        count=10,
    )


def check_on(isa, chosen, request, tmp_path):
    """Gives the library."""
    model = Model(chosen)
    (path := tmp_path / "m.mlir").write_text(model.text)
    library = isas.build(path, isa, tmp_path / "m.so")
    runner = request.getfixturevalue("arm_runner") if isa.is_arm() else None
    model.check(lambda x: tools.run_model(library, x, "--threads", 3, runner=runner).outputs)
    return library


@pytest.mark.parametrize("name", ["avx2", "dotprod", "i8mm"])
def test_products_of_extreme_bytes_are_exact(name, request, tmp_path):
    """Nothing rounds the sums. The rows end in half a pair, and the depth in half a step."""
    isa, picker = isas.ISAS[name], np.random.default_rng(0)

    def draw(shape, scale):
        return Operand(picker.choice(np.int8([-128, -127, -1, 0, 127]), shape), encoding=(scale, 0))

    weights, result = draw((35, 27), 0.25).constant(), Operand(np.zeros(0, np.float32))
    chosen = [
        cases.Case("nn.matmul %", [[draw((n, 35), 0.5), weights] for n in rows], np.dot, result)
        for rows in ([3], [7], [33], [131], [1, 2, 7, 53])
    ]
    check_on(isa, chosen, request, tmp_path)


@pytest.mark.parametrize("name", ["avx2", "avx512"])
@pytest.mark.parametrize("length", [1, 2, 3, 4])
def test_sums_at_the_limit_of_16_bits_are_exact(name, length, tmp_path):
    """That many steps just fit, but for the few weights that are one more or far more."""
    picker = np.random.default_rng(length)

    def draw_weights(*shape):
        """The first axis is the channels, and each has weights of one sign."""
        sizes = np.full(shape, 64 // length)
        sizes += (picker.random(shape) < 0.001) * (1 + 64 % length * 2)
        sizes[picker.random(shape) < 0.0003] = 127
        signed = (sizes.T * picker.choice([-1, 1], shape[0])).T
        return Operand(signed.astype(np.int8), True, (0.25, 0))

    def draw_input(*shape):
        return Operand(picker.choice(np.uint8([255] * 30 + [0, 7]), shape), encoding=(0.5, 0))

    def convolve(x, weights):
        halves = zip(
            np.split(cases.slide(x, 3, 2, 1, (1, 1)), 2, 3), np.split(weights, 2), strict=True
        )
        return np.concatenate([np.einsum("nhwcij,oijc->nhwo", *half) for half in halves], 3)

    result, matrix = Operand(np.zeros(0, np.float32)), draw_weights(83, 403)
    products = [
        cases.Case(
            "nn.matmul % transpose_rhs",
            [[draw_input(count, 403), matrix] for count in rows],
            lambda x, weights: x @ weights.T,
            result,
        )
        for rows in ([4], [131], [1, 2, 7, 53])
    ]
    op = "nn.conv2d % strides [2, 2] dilations [1, 1] padding [1, 1, 1, 1]"
    runs = [[draw_input(1, 9, 13, 46), draw_weights(42, 3, 3, 23)]]
    model = Model([*products, cases.Case(op, runs, convolve, result)])
    (path := tmp_path / "m.mlir").write_text(model.text)
    library = isas.build(path, isas.ISAS[name], tmp_path / "m.so")
    model.check(lambda x: tools.run_model(library, x, "--threads", 3).outputs)


@pytest.mark.parametrize("scale", [2.0**-40, 2.0**-20, 2.0**-3, 0.25, 64.0])
def test_requantised_sums_saturate_however_far_out_they_lie(scale, runtime, tmp_path):
    """Some are more steps than an i32 holds, and some are ties beside an odd zero point."""
    maker = cases.Maker("q8")
    result = Operand(np.zeros(0, np.int8), encoding=(scale, -5))
    runs = [[maker.data(40, 1), maker.weights(1, 50)]]
    model = Model([cases.Case("nn.matmul %", runs, np.dot, result)])
    (path := tmp_path / "m.mlir").write_text(model.text)
    model.check(Execution(runtime, tools.compile_model(path, tmp_path / "m.so", *tools.NATIVE)).run)


@pytest.mark.parametrize("name", ["sse2", "neon"])
def test_the_nearest_integer_of_a_tie_is_even(name, request, tmp_path):
    isa, runs = isas.ISAS[name], [[Operand(np.arange(-15, 16, dtype=np.float32) / 4)]]
    model = Model([cases.Case("nn.nearest %", runs, np.rint, Operand(np.zeros(0, np.int32)))])
    (path := tmp_path / "m.mlir").write_text(model.text)
    library = isas.build(path, isa, tmp_path / "m.so")
    runner = request.getfixturevalue("arm_runner") if isa.is_arm() else None
    model.check(lambda x: tools.run_model(library, x, runner=runner).outputs)


def test_three_wide_integers_narrow_to_bytes_on_arm(arm_runner, tmp_path):
    runs = [[Operand(np.int64([136, 198, 250]))]]
    model = Model([cases.Case("nn.cast %", runs, lambda x: x, Operand(np.zeros(0, np.uint8)))])
    (path := tmp_path / "m.mlir").write_text(model.text)
    library = isas.build(path, isas.ISAS["neon"], tmp_path / "m.so")
    model.check(lambda inputs: tools.run_model(library, inputs, runner=arm_runner).outputs)


def test_transposed_convolution_of_bytes_with_a_stride_far_past_its_filter(runtime, tmp_path):
    maker, stride = cases.Maker("q8"), 32

    def reference(x, weights):
        full = np.zeros([1, 2 * stride, 2 * stride, len(weights)])
        full[:, ::stride, ::stride] = x @ weights[:, 0, 0].T
        return full

    op = f"nn.transpose_conv2d % strides [{stride}, {stride}] padding [0, -31, 0, -31]"
    runs = [[maker.data(1, 2, 2, 3), maker.weights(16, 1, 1, 3)]]
    model = Model([cases.Case(op, runs, reference, maker.product(3))])
    (path := tmp_path / "m.mlir").write_text(model.text)
    model.check(Execution(runtime, tools.compile_model(path, tmp_path / "m.so", *tools.NATIVE)).run)


@pytest.mark.parametrize("name", ["avxvnni", "avx512vnni", "dotprod"])
def test_deep_taps_of_bytes_skip_their_padding(name, request, tmp_path):
    isa, maker = isas.ISAS[name], cases.Maker("q8")
    # With this zero point, the padding is bytes of 0.
    maker.data = lambda *shape: maker.draw_bytes(shape, (0.5, 0 if isa.is_arm() else -128))
    chosen = [
        cases.convolve([(2, 7, 7)], 68, 49, (4, 1, 1, (1, 2))),
        cases.convolve([(1, 3, 27)], 64, 33, (3, 2, 1, (1, 0))),
        cases.convolve([(1, 5, 4)], 72, 17, (2, 1, 3, (5, 2)), groups=2),
        cases.convolve([(batch, 4, 9) for batch in (0, 1, 3)], 64, 20, (1, 2, 1, (0, 0))),
    ]
    check_on(isa, [make(maker) for make in chosen], request, tmp_path)


@pytest.mark.parametrize("kind", ["float32", *STORED])
def test_winograd_of_a_few_squares_matches_numpy(kind, request, tmp_path):
    """Their weights never leave the registers."""
    chosen = [
        replace(
            cases.convolve([image], depth, 75, (size, 1, 1, (1, 1)))(cases.Maker(kind)),
            tolerance=1e-5,
        )
        for image, depth, size in [((1, 7, 7), 128, 3), ((3, 4, 4), 106, 3), ((1, 4, 4), 256, 5)]
    ]
    library = check_on(isas.ISAS["avx512"], chosen, request, tmp_path)
    assert tools.tool("nn-run", library, "--profile").count("winograd") == len(chosen)


@pytest.mark.parametrize("name", ["avx2", "avx512"])
def test_a_signal_of_any_short_length_is_exact(name, runtime, tmp_path):
    text = """g (float[1, 5, n] x) => (y) { z = Conv<pads=[1, 1]>(x, w)
        y = Conv<pads=[2, 0], group=37>(z, d) }"""
    draw = functools.partial(cases.Maker("float32").draw, np.float32, limit=11)
    path = onnx_text.write(text, tmp_path, w=draw((37, 5, 3)), d=draw((37, 1, 3)))
    execution = Execution(runtime, isas.build(path, isas.ISAS[name], tmp_path / "m.so"))
    for length in cases.up_to(2 * cases.DEPTHWISE_PIXELS + 3):
        inputs = [draw((1, 5, length))]
        np.testing.assert_array_equal(execution.run(inputs), onnx_text.run_reference(path, inputs))


@pytest.mark.parametrize("name", ["avx2", "avx512"])
def test_attention_of_a_long_sequence_matches_numpy(name, request, tmp_path):
    isa = isas.ISAS[name]
    longest = list(cases.attentions(isa.lanes, False, "float32"))[-3:]
    check_on(isa, [make(cases.Maker("float32")) for make in longest], request, tmp_path)


@pytest.mark.parametrize("name", ["avx512bf16", "amx"])
def test_rounded_attention_keeps_each_nan_to_what_reads_it(name, tmp_path):
    """With all bits set, a NaN turns into zero if it is rounded as an integer."""
    model = Model([cases.attend([(40, 201)], 20, 17)(cases.Maker("bfloat16"))])
    (path := tmp_path / "m.mlir").write_text(model.text)
    query, key, value = (operand.values.copy() for operand in model.cases[0].runs[0])
    for values, place in (query, (0, 1, 33, 2)), (value, (0, 0, 200, 16)), (key, (1, 0, 7, 19)):
        values.view(np.int32)[place] = -1
    library = isas.build(path, isas.ISAS[name], tmp_path / "m.so", "bfloat16")
    (result,) = tools.run_model(library, [query, key, value]).outputs
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(np.isnan(result), np.isnan(query @ key.mT @ value))


def test_attention_without_a_kernel_matches_numpy(runtime, tmp_path):
    model = Model(
        [make(cases.Maker("float64")) for make in list(cases.attentions(4, True, "float64"))[2:4]]
    )
    (path := tmp_path / "m.mlir").write_text(model.text)
    model.check(Execution(runtime, tools.compile_model(path, tmp_path / "m.so", *tools.NATIVE)).run)


def test_no_instruction_set_is_left_out():
    (table,) = (REPOSITORY / "lib/CodeGen/CPU").rglob("Isa.cpp")
    names = re.findall(r'(?:\.name =|extend\(\w+,)\s+"(\w+)"', table.read_text())
    assert set(names) == {*isas.ISAS, *isas.SMALL_TARGETS}
