"""The ops of com.microsoft that ONNX Runtime's optimisers write, and those of ai.onnx.ml."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper

from ONNX.onnx_layers import MICROSOFT, Given, weights
from support.onnx_text import compare, floats, parse, save

CLASSICAL = "ai.onnx.ml"
TOKENS = {"b": [1, 3], "t": [1, 5], "p": [2, 0], "all": [3, 5], "2b": [2, 6]}
HIDDEN = Given(["b", "t", 8])
MASKS = {
    "none": None,
    "lengths": Given(["b"], np.int32, 1, "t"),
    "ends and starts": Given(["2b"], np.int32, 0, "t"),
    "keys": Given(["b", "all"], np.int32, 0, 1),
    "pairs": Given(["b", "t", "all"], np.int32, 0, 1),
}
# A row that is all padding has -10000 added throughout, which leaves its scores three digits.
PADDED = 2e-3


def saved_by_the_optimiser(model, folder):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(folder / "optimised.onnx")
    onnxruntime.InferenceSession(save(model, folder), options)
    return folder / "optimised.onnx"


def test_activations_fused_by_the_optimiser(tmp_path):
    activations = ["Relu", "Elu<alpha=0.7>", "HardSigmoid<alpha=0.3, beta=0.1>", "LeakyRelu"]
    activations += ["Selu<alpha=1.2, gamma=0.9>", "Sigmoid", "Softplus", "Softsign", "Tanh"]
    activations += ["ThresholdedRelu<alpha=0.2>"]
    nodes = " ".join(
        f"p{i} = Gemm<transB=1, alpha={1 + i / 8}>(x, w, c) y{i} = {name}(p{i})"
        for i, name in enumerate(activations)
    )
    outputs = ", ".join(f"float[N, 3] y{i}" for i in range(len(activations)))
    model = parse(f"g (float[N, 4] x) => ({outputs}) {{ {nodes} }}")
    model.graph.initializer.extend(map(numpy_helper.from_array, [floats(3, 4), floats(3)], "wc"))
    path = saved_by_the_optimiser(model, tmp_path)
    assert {node.op_type for node in onnx.load(path).graph.node} == {"FusedGemm"}
    compare(path, [floats(5, 4)])


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("unidirectional", [0, 1])
@pytest.mark.long(unless=lambda mask, unidirectional: list(MASKS).index(mask) % 2 == unidirectional)
def test_packed_attention(layers, mask, unidirectional):
    inputs = [HIDDEN, weights(layers.rng, 8, 24), weights(layers.rng, 24), MASKS[mask]]
    inputs += [Given([2, "b", 2, "p", 4])]
    options = {"num_heads": 2, "unidirectional": unidirectional, "mask_filter_value": -20.0}
    layers.node("Attention", inputs, TOKENS, outputs=2, domain=MICROSOFT, **options)


def test_packed_attention_with_a_bias_and_narrow_values(layers):
    inputs = [HIDDEN, weights(layers.rng, 8, 20), weights(layers.rng, 20), MASKS["lengths"], None]
    inputs += [Given([1, 2, "t", "t"])]
    options = {"num_heads": 2, "qkv_hidden_sizes": [8, 8, 4], "scale": 0.3}
    layers.node("Attention", inputs, TOKENS, domain=MICROSOFT, **options)


def test_quantized_attention(layers):
    stored = layers.rng.integers(0, 256, (8, 24)).astype(np.uint8)
    inputs = [Given(["b", "t", 8], np.uint8, 0, 255), stored, weights(layers.rng, 24)]
    inputs += [np.float32(0.01), np.float32(0.004), MASKS["lengths"], np.uint8(120), np.uint8(131)]
    layers.node("QAttention", inputs, TOKENS, domain=MICROSOFT, num_heads=2)


@pytest.mark.parametrize("mask", ["none", "keys", "pairs"])
def test_multi_head_attention_with_a_cache(layers, mask):
    past = Given(["b", 2, "p", 4])
    inputs = [HIDDEN, HIDDEN, HIDDEN, weights(layers.rng, 24), MASKS[mask], None, past, past]
    options = {"domain": MICROSOFT, "num_heads": 2, "unidirectional": 1}
    layers.node("MultiHeadAttention", inputs, TOKENS, PADDED, outputs=3, **options)


@pytest.mark.parametrize("memory", [["b", "all", 8], ["b", 2, "all", 4]])
def test_cross_attention(layers, memory):
    inputs = [HIDDEN, Given(memory), Given(memory), weights(layers.rng, 24), MASKS["lengths"]]
    inputs += [Given(["b", 1, "t", "all"])]
    layers.node("MultiHeadAttention", inputs, TOKENS, domain=MICROSOFT, num_heads=2)


@pytest.mark.parametrize("is_full", [False, True])
def test_embedding_layer(layers, is_full):
    def ids(most):
        return Given(["b", "t"], np.int32, 0, most) if is_full or most > 5 else None

    tables = [weights(layers.rng, 10, 8), weights(layers.rng, 6, 8), weights(layers.rng, 2, 8)]
    inputs = [ids(9), ids(1), *tables[:2], tables[2] if is_full else None]
    inputs += [weights(layers.rng, 8), weights(layers.rng, 8), ids(1), ids(5)]
    layers.node("EmbedLayerNormalization", inputs, TOKENS, outputs=3, domain=MICROSOFT)


def test_quantized_embedding_layer(layers):
    shapes = [(10, 8), (6, 8), (2, 8), 8, 8]
    flags = Given(["b", "t"], np.int32, 0, 1)
    inputs = [Given(["b", "t"], np.int32, 0, 9), flags]
    inputs += [layers.rng.integers(0, 256, shape).astype(np.uint8) for shape in shapes]
    inputs += [flags, *np.float32([0.01, 0.02, 0.005, 0.004, 0.003]), *np.uint8([9, 99, 7, 1, 200])]
    layers.node("QEmbedLayerNormalization", inputs, TOKENS, outputs=2, domain=MICROSOFT)


def test_simplified_normalizations(layers):
    scale, bias = weights(layers.rng, 8), weights(layers.rng, 8)
    layers.node("SimplifiedLayerNormalization", [HIDDEN, scale], TOKENS, outputs=2, stash_type=1)
    inputs = [HIDDEN, HIDDEN, scale, bias]
    layers.node("SkipSimplifiedLayerNormalization", inputs, TOKENS, outputs=4, domain=MICROSOFT)
    layers.node("SkipLayerNormalization", [*inputs, bias], TOKENS, outputs=4, domain=MICROSOFT)


@pytest.mark.parametrize(
    ("shape", "positions", "half", "options"),
    [
        (["b", "t", 8], [1], 2, {}),
        (["b", "t", 8], ["b", "t"], 1, {"num_heads": 2, "rotary_embedding_dim": 2}),
        (["b", 2, "t", 4], ["b", "t"], 2, {"interleaved": 1}),
    ],
)
def test_rotary_embedding(layers, shape, positions, half, options):
    inputs = [Given(shape), Given(positions, np.int64, 0, 4)]
    inputs += [weights(layers.rng, 9, half), weights(layers.rng, 9, half)]
    layers.node("RotaryEmbedding", inputs, TOKENS, domain=MICROSOFT, **options)


@pytest.mark.parametrize(("bits", "zeros"), [(4, None), (4, np.uint8), (4, np.float32), (8, None)])
def test_products_with_packed_weights(layers, bits, zeros):
    def draw(*shape):
        return layers.rng.integers(0, 256, shape).astype(np.uint8)

    points = {None: None, np.uint8: draw(5, 2), np.float32: weights(layers.rng, 5, 3) + 8}[zeros]
    inputs = [Given(["b", "t", 40]), draw(5, 3, 2 * bits), weights(layers.rng, 5, 3) / 2**bits]
    inputs += [points, None, weights(layers.rng, 5)]
    options = {"K": 40, "N": 5, "bits": bits, "block_size": 16}
    layers.node("MatMulNBits", inputs, TOKENS, domain=MICROSOFT, **options)


def test_quantized_layers_with_channels_last(layers):
    image, sizes = Given(["n", "h", 6, 3], np.uint8, 0, 255), {"n": [2], "h": [5]}
    layers.node("NhwcMaxPool", [image], sizes, domain=MICROSOFT, kernel_shape=[2, 3])
    stored = layers.rng.integers(0, 256, (4, 3, 3, 3)).astype(np.uint8)
    inputs = [image, np.float32(0.01), np.uint8(128), stored, np.float32(0.01), np.uint8(128)]
    inputs += [np.float32(0.1), np.uint8(128)]
    layers.node("QLinearConv", inputs, sizes, 1, domain=MICROSOFT, channels_last=1)


REALS, WHOLES = Given(["n", 3]), Given(["n", 3], np.int64, -1, 3)
MODEL = {"coefficients": [0.5, -1.0, 2.0, 0.1, 0.7, -0.3], "intercepts": [0.1, -0.2]}


@pytest.mark.parametrize(
    ("op", "inputs", "options"),
    [
        ("Scaler", [REALS], {"offset": [0.5, 1.0, -2.0], "scale": [2.0, 0.1, 1.0]}),
        ("Scaler", [WHOLES], {"offset": [0.5], "scale": [3.0]}),
        ("Scaler", [Given(["n", 3], np.float64)], {"offset": [0.5], "scale": [3.0]}),
        *(("Normalizer", [WHOLES], {"norm": norm}) for norm in ("MAX", "L1", "L2")),
        ("Normalizer", [Given(["n"], np.float32, 0, 0)], {"norm": "L2"}),
        ("Binarizer", [REALS], {"threshold": 0.25}),
        ("Imputer", [WHOLES], {"imputed_value_int64s": [7, 8, 2**40], "replaced_value_int64": -1}),
        ("ArrayFeatureExtractor", [REALS, Given(["n", 1], np.int64, 0, 2)], {}),
        ("ArrayFeatureExtractor", [np.int64([4, 5, 6]), Given(["n"], np.int64, 0, 2)], {}),
        ("FeatureVectorizer", [WHOLES, WHOLES], {"inputdimensions": [2, 4]}),
        ("OneHotEncoder", [WHOLES], {"cats_int64s": [2, 0, -1]}),
        ("LabelEncoder", [WHOLES], {"keys_int64s": [2, 0], "values_floats": [0.5, 4.0]}),
        ("LabelEncoder", [WHOLES], {"keys_int64s": [1], "values_int64s": [9], "default_int64": 3}),
        ("LinearRegressor", [REALS], {**MODEL, "targets": 2}),
        *(
            (
                "LinearClassifier",
                [REALS],
                {**MODEL, "classlabels_ints": [7, 3], "post_transform": name, "outputs": 2},
            )
            for name in ("NONE", "LOGISTIC", "SOFTMAX")
        ),
    ],
)
def test_features(layers, op, inputs, options):
    layers.node(op, inputs, {"n": [1, 20]}, domain=CLASSICAL, **options)


def test_missing_values_are_imputed(layers):
    options = {"imputed_value_floats": [1.0, 2.0, 3.0], "replaced_value_float": np.nan}
    path, _ = layers.save_node("Imputer", [REALS], domain=CLASSICAL, **options)
    compare(path, [np.float32([[np.nan, 0, 5], [4, np.nan, np.nan]])])
