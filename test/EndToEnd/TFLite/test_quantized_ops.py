"""Each op gives LiteRT's answer in each quantisation scheme, on the cases of test_ops.py."""

import numpy as np
import pytest

from support import litert, tools
from support.goldens import assert_close
from support.tflite_writer import Model, Quantization, schema
from TFLite.op_cases import GENERATORS, movement, write_cases
from TFLite.op_cases.quantized import PRODUCTS, Encoding, QuantizedCases

# The schemes in which LiteRT has each op.
OPS_BY_SCHEMES = {
    "int8 uint8 int16": """
        ADD AVERAGE_POOL_2D BATCH_TO_SPACE_ND BROADCAST_TO CONCATENATION DIV EXPAND_DIMS GELU
        LEAKY_RELU LOGISTIC MAXIMUM MAX_POOL_2D MEAN MINIMUM MIRROR_PAD MUL PACK PAD PADV2 PRELU
        REDUCE_MAX REDUCE_MIN RELU RELU6 RESHAPE RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR
        REVERSE_V2 SLICE SOFTMAX SPACE_TO_BATCH_ND SPLIT SPLIT_V SQUEEZE STRIDED_SLICE SUB SUM
        TANH TILE TRANSPOSE UNPACK
    """,
    "int8 int16": "ABS EXP LOG REDUCE_PROD RSQRT SQRT",
    "int8 uint8": """
        DEPTH_TO_SPACE HARD_SWISH L2_NORMALIZATION LOG_SOFTMAX RELU_0_TO_1 RELU_N1_TO_1
        SPACE_TO_DEPTH
    """,
    "int8 uint8 int16 int4 hybrid hybrid4": "CONV_2D FULLY_CONNECTED",
    "int8": """
        ARG_MAX ARG_MIN DYNAMIC_UPDATE_SLICE ELU EQUAL GATHER GATHER_ND LESS SELECT SELECT_V2
        SQUARED_DIFFERENCE TOPK_V2
    """,
    "int8 int16 int4 hybrid": "BATCH_MATMUL",
    "int8 uint8 int16 int4 hybrid": "DEPTHWISE_CONV_2D",
    "int8 uint8 int16 hybrid": "TRANSPOSE_CONV",
}

# LiteRT's integer kernels for these are far from its own float kernels, which alone judge them.
FLOAT_KERNELS_ONLY = {
    # Tables of 513 entries, or fixed point with few bits to spare.
    *(
        (op, "int16")
        for op in ["EXP", "GELU", "LOG", "REDUCE_PROD", "RESIZE_BILINEAR", "RSQRT", "SOFTMAX"]
    ),
    ("RESIZE_BILINEAR", "int8"),
    # These overflow: in the product with the slope, and in the shift for a tiny quotient.
    ("PRELU", "int16"),
    ("DIV", "int8"),
    ("DIV", "uint8"),
}

COMBINATIONS = [
    (op, scheme, cpu)
    for schemes, ops in OPS_BY_SCHEMES.items()
    for op in ops.split()
    for scheme in schemes.split()
    for cpu in (["native", "x86-64"] if op in PRODUCTS or scheme == "int8" else ["native"])
]


def runs_by_default(op, scheme, cpu):
    """Each op in int8, and each scheme of an op that has arithmetic, for this CPU."""
    if cpu != "native":
        return (op, scheme) == ("FULLY_CONNECTED", "int8")
    return scheme == "int8" or GENERATORS[op][0].__module__ != movement.__name__


@pytest.mark.parametrize(("op", "scheme", "cpu"), COMBINATIONS)
@pytest.mark.long(unless=runs_by_default)
def test_op_matches_litert(op, scheme, cpu, seed, is_long, tmp_path):
    most = None if is_long or scheme == "int8" else 3
    check_op(op, scheme, f"{scheme} {cpu} {seed}", tmp_path, ["--cpu", cpu], most)


def check_op(op, scheme, seed, folder, options, most=None, runner=None):
    cases = write_cases(op, seed, folder / "model.tflite", only_float32=True, most=most)
    model = QuantizedCases(cases, scheme)
    library = tools.compile_model(model.path, folder / "model.so", *options)
    run = tools.run_model(
        library, model.inputs, "--no-fallback", "--step-timeout-ms=0", runner=runner
    )
    for ours, integer, real, encoding, what in zip(
        run.outputs,
        litert.expected_outputs(model.path, model.inputs),
        litert.expected_outputs(model.float_path, model.float_inputs),
        model.output_encodings,
        cases.descriptions,
        strict=True,
    ):
        if scheme.startswith("hybrid"):
            check_dynamic_range(ours, integer, what)
        elif encoding is None:
            assert_close(ours, integer, 0, 0, what)
        else:
            assert_close(ours, encoding.encode(real), 1, 0, f"{what}, by the float kernels")
            if (op, scheme) not in FLOAT_KERNELS_ONLY:
                # Two steps is the least tolerance of the pretrained integer models.
                assert_close(ours, integer, 1 if op in PRODUCTS else 2, 0, what)


def check_dynamic_range(ours, theirs, what):
    # Inputs and weights lie in [-2, 2]. An input on a tie may round the other way, which moves the
    # results that read it by a step times a weight. All others must agree as floats do.
    assert_close(ours, theirs, 2 * (4 / 254), 1e-4, what)
    assert np.median(np.abs(ours - theirs)) <= 5e-5 * max(np.abs(theirs).max(), 1), what


@pytest.mark.parametrize("weight_batch", [(), (2, 3, 2)])
def test_a_hybrid_product_with_several_batch_axes(weight_batch, tmp_path):
    """LiteRT is wrong here. Each row is whole steps of its own scale, so nothing rounds."""
    generator = np.random.default_rng(0)
    steps = generator.integers(-127, 128, [2, 3, 2, 5, 7])
    steps[..., 0] = 127
    x = np.float32(steps * 2.0 ** generator.integers(-8, 0, [2, 3, 2, 5, 1]))
    weights = generator.integers(-127, 128, [*weight_batch, 7, 9], np.int8)
    model = Model()
    graph = model.add_graph()
    operands = graph.input(x.shape), graph.constant(weights, quantization=Quantization([0.25], [0]))
    graph.output(graph.op("BATCH_MATMUL", operands, schema.BatchMatMulOptionsT()))
    (y,) = tools.run_model(model.save(tmp_path / "model.tflite"), [x]).outputs
    assert_close(y, np.float32(x @ (weights * 0.25)), 0, 1e-6, "the product")


def blockwise_model(path, steps, scales, block_size):
    model = Model()
    graph = model.add_graph()
    weights = graph.constant(steps)
    four_bits = Encoding(np.int8, np.float32([1]), bits=4)
    model.table.buffers[weights.table.buffer].data = four_bits.to_bytes(steps)
    weights.table.type = schema.TensorType.INT4
    weights.table.quantization = schema.QuantizationParametersT(
        detailsType=schema.QuantizationDetails.BlockwiseQuantization,
        details=schema.BlockwiseQuantizationT(graph.constant(scales).index, -1, block_size),
    )
    graph.output(graph.op("FULLY_CONNECTED", [graph.input([3, 64]), weights, None]))
    return model.save(path)


def test_weights_quantised_in_blocks(tmp_path):
    generator = np.random.default_rng(0)
    steps = generator.integers(-8, 8, [5, 64], np.int8)
    scales = generator.uniform(0.1, 1, [5, 2]).astype(np.float16)
    x = generator.uniform(-1, 1, [3, 64]).astype(np.float32)
    path = blockwise_model(tmp_path / "model.tflite", steps, scales, 32)
    expected = x @ (steps * np.repeat(scales.astype(np.float32), 32, axis=1)).T
    assert_close(tools.run_model(path, [x]).outputs[0], expected, 1e-4, 1e-4, "the product")

    for block_size, message in (24, "whole blocks"), (16, "the scales of its 20 blocks"):
        with pytest.raises(tools.CommandError, match=message):
            tools.run_model(blockwise_model(path, steps, scales, block_size), [x])


def test_int32_results(tmp_path):
    generator = np.random.default_rng(0)
    bytes_ = generator.integers(-128, 128, [2, 9, 13], np.int8)
    halves = generator.integers(-30000, 30000, [21], np.int16)
    model = Model()
    graph = model.add_graph()

    def requantize(tensor, dtype, scale):
        result = graph.tensor(None, dtype, quantization=Quantization([scale], [0]))
        return graph.op("QUANTIZE", [tensor], result=result)

    matrix = graph.input(bytes_.shape, np.int8)
    options = schema.BatchMatMulOptionsT(adjY=True)
    sums = graph.op("BATCH_MATMUL", [matrix, matrix], options, graph.tensor(dtype=np.int32))
    narrow = graph.input(halves.shape, np.int16, quantization=Quantization([1.0], [0]))
    wide = requantize(narrow, np.int32, 0.25)
    graph.output(sums, wide, requantize(wide, np.int16, 1.0))

    path = model.save(tmp_path / "model.tflite")
    expected = litert.expected_outputs(path, [bytes_, halves])
    for ours, theirs in zip(tools.run_model(path, [bytes_, halves]).outputs, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
