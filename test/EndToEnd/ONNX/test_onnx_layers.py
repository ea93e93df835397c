"""What ONNX's node tests leave out: dynamic sizes, constant weights, and mixed attributes."""

import numpy as np
import pytest
from onnx.helper import make_node

from ONNX.onnx_layers import MICROSOFT, Given, make_model, weights
from support import tools
from support.onnx_text import imported, save
from support.runtime import INVALID_ARGUMENT, CallError
from support.tools import CommandError

IMAGES = {"n": [1, 2, 1], "d": [6, 7, 9], "h": [9, 12, 7], "w": [20, 7, 33]}
SEQUENCES = {"n": [1, 3, 2], "t": [5, 1, 11], "s": [7, 4, 11]}


def image(channels, rank=2):
    return Given(["n", channels, *["d", "h", "w"][-rank:]])


def draw_window(rng, rank, padding, dilates=True):
    """Attributes for a window that fits IMAGES."""
    kernel = rng.integers(2, 4, rank).tolist()
    attributes = {"kernel_shape": kernel, "strides": rng.integers(1, 3, rank).tolist()}
    if padding != "NOTSET":
        return attributes | {"auto_pad": padding, "strides": [2] * rank}
    attributes["pads"] = rng.integers(0, kernel * 2).tolist()
    return attributes | (
        {"dilations": [2, *rng.integers(1, 3, rank - 1).tolist()]} if dilates else {}
    )


@pytest.mark.parametrize(
    ("rank", "groups", "padding"),
    [
        (1, 1, "NOTSET"),
        (1, 4, "SAME_LOWER"),
        (2, 1, "SAME_UPPER"),
        (2, 2, "NOTSET"),
        (2, 4, "VALID"),
        (3, 2, "NOTSET"),
        (3, 1, "SAME_UPPER"),
    ],
)
def test_conv(layers, rank, groups, padding):
    window = draw_window(layers.rng, rank, padding)
    filters = weights(layers.rng, 8, 4 // groups, *window["kernel_shape"])
    layers.node(
        "Conv", [image(4, rank), filters, weights(layers.rng, 8)], IMAGES, group=groups, **window
    )


@pytest.mark.parametrize(
    ("rank", "groups", "padding", "dilates"),
    [
        (1, 1, "NOTSET", False),
        (2, 1, "NOTSET", False),
        (2, 1, "SAME_UPPER", False),
        (2, 4, "SAME_LOWER", False),
        (3, 2, "NOTSET", True),
    ],
)
def test_conv_transpose(layers, rank, groups, padding, dilates):
    window = draw_window(layers.rng, rank, padding, dilates)
    if padding == "NOTSET":
        window["output_padding"] = [stride - 1 for stride in window["strides"]]
    constants = [
        weights(layers.rng, 4, 3, *window["kernel_shape"]),
        weights(layers.rng, 3 * groups),
    ]
    layers.node("ConvTranspose", [image(4, rank), *constants], IMAGES, group=groups, **window)


@pytest.mark.parametrize(
    ("op", "rank", "padding", "dilates", "more"),
    [
        ("MaxPool", 2, "NOTSET", False, {"ceil_mode": 1}),
        ("MaxPool", 2, "SAME_LOWER", False, {}),
        ("MaxPool", 2, "NOTSET", True, {"outputs": 2, "storage_order": 1}),
        ("MaxPool", 1, "NOTSET", False, {"outputs": 2, "ceil_mode": 1}),
        ("AveragePool", 2, "NOTSET", False, {"ceil_mode": 1, "count_include_pad": 1}),
        ("AveragePool", 2, "SAME_UPPER", False, {}),
        ("AveragePool", 3, "NOTSET", True, {"ceil_mode": 1}),
        ("LpPool", 1, "NOTSET", False, {"p": 3}),
    ],
)
def test_pool(layers, op, rank, padding, dilates, more):
    layers.node(
        op, [image(3, rank)], IMAGES, **draw_window(layers.rng, rank, padding, dilates), **more
    )


@pytest.mark.parametrize(
    ("mode", "mapping", "scale", "more"),
    [
        ("nearest", "asymmetric", 3, {"nearest_mode": "floor"}),
        ("nearest", "half_pixel", 2, {}),
        ("nearest", "asymmetric", 0.7, {"nearest_mode": "ceil"}),
        ("nearest", "align_corners", 2, {"nearest_mode": "round_prefer_ceil"}),
        ("linear", "pytorch_half_pixel", 2, {}),
        ("linear", "align_corners", 2, {}),
        ("linear", "half_pixel", 0.5, {}),
        ("linear", "half_pixel_symmetric", 1 / 3, {}),
        ("linear", "half_pixel", 0.4, {"antialias": 1}),
        ("cubic", "half_pixel", 1.5, {"exclude_outside": 1, "cubic_coeff_a": -0.5}),
    ],
)
def test_resize_by_scales(layers, mode, mapping, scale, more):
    inputs = [image(3), None, np.float32([1, 1, scale, scale])]
    layers.node("Resize", inputs, IMAGES, mode=mode, coordinate_transformation_mode=mapping, **more)


@pytest.mark.parametrize("size", [[1, 5], [14, 14]])
def test_resize_to_sizes(layers, size):
    options = {"mode": "linear", "coordinate_transformation_mode": "pytorch_half_pixel"}
    layers.node("Resize", [image(3), None, None, np.int64(size)], IMAGES, axes=[2, 3], **options)


@pytest.mark.parametrize(
    ("op", "opset", "mode", "scale"),
    [
        ("Upsample", 7, "linear", 2.0),
        ("Upsample", 9, "nearest", 1.5),
        ("Resize", 10, "nearest", 0.6),
    ],
)
def test_old_resize(layers, op, opset, mode, scale):
    scales = [1.0, 1.0, scale, scale]
    inputs, more = ([], {"scales": scales}) if opset == 7 else ([np.float32(scales)], {})
    layers.node(op, [image(2), *inputs], IMAGES, version=opset, mode=mode, **more)


@pytest.mark.parametrize(
    ("op", "opset", "parameters", "more"),
    [
        ("BatchNormalization", 9, [6] * 4, {}),
        ("InstanceNormalization", 22, [6] * 2, {}),
        ("GroupNormalization", 21, [6] * 2, {"num_groups": 2}),
        ("LRN", 13, [], {"size": 3, "alpha": 0.5}),
        ("GlobalLpPool", 21, [], {}),
        ("GlobalAveragePool", 21, [], {}),
    ],
)
def test_channel_statistics(layers, op, opset, parameters, more):
    constants = [weights(layers.rng, size) + 1.5 for size in parameters]
    layers.node(op, [image(6), *constants], IMAGES, version=opset, **more)


def test_resize_by_computed_scales(layers):
    nodes = [
        make_node("Concat", ["ones", "factors"], ["scales"], axis=0),
        make_node("Resize", ["x", "", "scales"], ["y"], mode="linear"),
    ]
    given = {"x": image(3), "factors": Given([2], low=0.5, high=3)}
    path = save(make_model(nodes, given, {"ones": np.float32([1, 1])}, ["y"], 13), layers.folder)
    assert imported(path).count("nn.gather") == 2
    layers.compare(path, given, IMAGES)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "shape"),
    [
        (
            "Conv",
            [np.ones((3, 2, 3, 3), np.float32)],
            {"auto_pad": "SAME_UPPER", "strides": [2, 2]},
            (3, 2, 3),
        ),
        ("MaxPool", [], {"kernel_shape": [2, 2], "dilations": [1, 2]}, (2, 3, 4)),
        ("Resize", [None, np.float32([1, 1, 2, 2])], {"mode": "cubic"}, (2, 8, 12)),
    ],
)
def test_empty_batch(layers, op, inputs, attributes, shape):
    execution = layers.start(layers.save_node(op, [image(2), *inputs], **attributes)[0])
    assert execution.run([np.ones((0, 2, 4, 6), np.float32)])[0].shape == (0, *shape)


def test_recurrent_layer_of_no_steps_keeps_its_state(layers):
    constants = [weights(layers.rng, 1, 2, 3), weights(layers.rng, 1, 2, 2), None, None]
    inputs = [Given(["t", 1, 3]), *constants, Given([1, 1, 2])]
    path, _ = layers.save_node("RNN", inputs, outputs=2, direction="reverse")
    outputs, state = layers.start(path).run(
        [np.ones((0, 1, 3), np.float32), np.float32([[[4, 5]]])]
    )
    assert (outputs.shape, state.tolist()) == ((0, 1, 1, 2), [[[4, 5]]])


def test_layer_normalization(layers):
    inputs = [Given(["n", "t", 3, 8]), weights(layers.rng, 3, 8), weights(layers.rng, 8)]
    layers.node("LayerNormalization", inputs, SEQUENCES, axis=2, outputs=3)


@pytest.mark.parametrize(
    ("op", "steps", "direction", "more"),
    [
        ("LSTM", "t", "bidirectional", {"clip": 0.8}),
        ("LSTM", 3, "reverse", {"input_forget": 1}),
        ("GRU", "t", "reverse", {"linear_before_reset": 1}),
        (
            "GRU",
            12,
            "forward",
            {
                "activations": ["HardSigmoid", "Softsign"],
                "activation_alpha": [0.3],
                "activation_beta": [0.4],
            },
        ),
        ("RNN", "t", "bidirectional", {"activations": ["Relu", "Tanh"]}),
    ],
)
def test_recurrent(layers, op, steps, direction, more):
    rng, sides = layers.rng, 1 + (direction == "bidirectional")
    width = 5 * {"RNN": 1, "GRU": 3, "LSTM": 4}[op]
    state = Given([sides, "n", 5])
    inputs = [
        Given([steps, "n", 6]),
        weights(rng, sides, width, 6),
        weights(rng, sides, width, 5) / 2,
    ]
    inputs += [weights(rng, sides, 2 * width), Given(["n"], np.int32, 1, steps), state]
    inputs += [state, weights(rng, sides, 15)] if op == "LSTM" else []
    layers.node(
        op,
        inputs,
        SEQUENCES,
        outputs=2 + (op == "LSTM"),
        hidden_size=5,
        direction=direction,
        **more,
    )


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bthd,bshd->bhts", [["n", "t", 2, 4], ["n", "s", 2, 4]]),
        ("...ij,jk,k", [["n", "t", 3], [3, "s"], ["s"]]),
        ("iji,k->kj", [["t", 2, "t"], ["s"]]),
    ],
)
def test_einsum(layers, equation, shapes):
    layers.node("Einsum", [Given(shape) for shape in shapes], SEQUENCES, equation=equation)


@pytest.mark.parametrize(
    ("dtype", "lhs", "rhs"),
    [(np.int64, ["n", "t", "s"], ["s", 3]), (np.float32, ["s"], ["n", "s", "t"])],
)
def test_matmul(layers, dtype, lhs, rhs):
    layers.node("MatMul", [Given(lhs, dtype, -3, 3), Given(rhs, dtype, -3, 3)], SEQUENCES)


def test_determinant(layers):
    layers.node("Det", [Given(["n", "t", "t"])], SEQUENCES)


def test_causal_attention_with_shared_heads(layers):
    past = Given(["n", 2, "s", 8])
    inputs = [Given(["n", "t", 32]), Given(["n", "t", 16]), Given(["n", "t", 16]), None, past, past]
    layers.node(
        "Attention",
        inputs,
        SEQUENCES,
        outputs=3,
        version=23,
        q_num_heads=4,
        kv_num_heads=2,
        is_causal=1,
    )


def test_rotary_embedding(layers):
    caches = [weights(layers.rng, 20, 3) for _ in range(2)]
    inputs = [Given(["n", 2, "t", 8]), *caches, Given(["n", "t"], np.int64, 0, 19)]
    layers.node(
        "RotaryEmbedding", inputs, SEQUENCES, version=23, rotary_embedding_dim=6, interleaved=1
    )


@pytest.mark.parametrize(
    ("mode", "padding", "corners"),
    [("linear", "reflection", 0), ("cubic", "reflection", 1), ("nearest", "border", 0)],
)
def test_grid_sample(layers, mode, padding, corners):
    inputs = [image(3), Given(["n", "d", 4, 2], low=-3, high=3)]
    layers.node(
        "GridSample",
        inputs,
        IMAGES,
        1e-4,
        version=20,
        mode=mode,
        padding_mode=padding,
        align_corners=corners,
    )


def test_roi_align_with_adaptive_sampling(layers):
    corners = np.float32([[0, 0, 30, 9], [2.5, 1, 4, 3], [-4, -3, 5, 20]])
    inputs = [image(3), corners, Given([3], np.int64, 0, 0)]
    layers.node(
        "RoiAlign", inputs, IMAGES, version=16, output_height=2, output_width=3, spatial_scale=0.8
    )


def test_suppression_in_a_dynamic_batch(layers):
    limits = [np.int64([4]), np.float32([0.2]), np.float32([0.1])]
    layers.node("NonMaxSuppression", [Given(["n", "w", 4]), Given(["n", 2, "w"]), *limits], IMAGES)


@pytest.mark.parametrize("length", [40, 128])
def test_stft(layers, length):
    inputs = [Given(["n", "t", 1]), np.int64(16), weights(layers.rng, length)]
    layers.node("STFT", inputs, {"n": [1, 2], "t": [128, 300]}, 2e-4)


def test_dft_of_dynamic_length(layers):
    layers.node("DFT", [Given(["n", "t", 2])], SEQUENCES, inverse=1)


def test_fused_ops(layers):
    rng = layers.rng
    options = {"activation": "HardSigmoid", "activation_params": [0.3, 0.4], "domain": MICROSOFT}
    layers.node("FusedConv", [image(2), weights(rng, 3, 2, 3, 3)], IMAGES, **options)
    tokens, row = Given(["n", "t", 8]), weights(rng, 8)
    layers.node(
        "FusedMatMul",
        [tokens, weights(rng, 5, 8)],
        SEQUENCES,
        transB=1,
        alpha=0.5,
        domain=MICROSOFT,
    )
    layers.node("FastGelu", [tokens, row], SEQUENCES, domain=MICROSOFT)
    layers.node(
        "SkipLayerNormalization", [tokens, tokens, row, row, row], SEQUENCES, domain=MICROSOFT
    )


def test_bad_values_name_the_node(layers):
    path, _ = layers.save_node(
        "NegativeLogLikelihoodLoss", [Given(["n", 3]), Given(["m"], np.int64)]
    )
    execution = layers.start(path)
    scores = np.float32([[1, 2, 3], [4, 5, 6]])
    for targets, text in ([0, 3], "a target is 3"), ([0, 1, 2], "the target is 3"):
        with pytest.raises(CallError, match=f"layer.*{text}") as raised:
            execution.run([scores, np.int64(targets)])
        assert raised.value.status == INVALID_ARGUMENT
    assert execution.run([scores, np.int64([0, 2])]) == [-3.5]


FILTER = np.ones((4, 2, 3, 3), np.float32)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "text"),
    [
        ("Conv", [image(2), FILTER], {"group": 3}, "into 3 groups"),
        ("Conv", [image(3), FILTER], {}, "the input must have shape"),
        ("Conv", [image(2), FILTER], {"strides": [1]}, "2 values in 'strides'"),
        ("Conv", [image(2), FILTER], {"kernel_shape": [3, 2]}, "by kernel_shape, must have shape"),
        ("MaxPool", [image(2)], {"kernel_shape": [0, 2]}, "must be at least 1"),
        ("Resize", [image(2), None, np.float32([1, 1, 2, 2])], {"mode": "area"}, "area"),
        ("Resize", [image(2), None, np.float32([1, 1, 0, 2])], {}, "above 0"),
        ("Resize", [image(2)], {}, "either 'scales' or 'sizes'"),
        ("Einsum", [image(2)], {"equation": "abcd->ax"}, "label 'x'"),
        ("Einsum", [image(2)], {"equation": "ab.cd"}, "cannot read the term"),
        ("RNN", [image(2, 1), FILTER[0], FILTER[0]], {"hidden_size": 7}, "hidden_size 7"),
    ],
)
def test_mistakes_are_explained(layers, op, inputs, attributes, text):
    with pytest.raises(CommandError, match=f"layer.*{text}") as raised:
        layers.start(layers.save_node(op, inputs, **attributes)[0])
    assert raised.value.status == 1


def test_header_runs_a_dynamic_model(layers):
    path, _ = layers.save_node("MatMul", [Given(["n", 2]), np.float32([[1], [10]])])
    folder = layers.folder
    tools.compile_model(path, folder / "m.o", "--header", folder / "m.h", "--cpu=native")
    (folder / "main.c").write_text("""
        #include "m.h"
        #include <stdio.h>
        int main(void) {
          nn_execution *execution;
          nn_tensor_info info = {.struct_size = sizeof info};
          float x[] = {1, 2, 3, 4}, y[2];
          int64_t dims[] = {2, 2};
          if (nn_execution_for_model(&model_model, &execution) ||
              model_run(execution, x, dims, NULL, 0) != NN_OUTPUT_TOO_SMALL ||
              nn_execution_describe_output(execution, 0, &info) ||
              model_run(execution, x, dims, y, info.bytes))
            return 1;
          printf("%d bytes: %g %g", (int)info.bytes, y[0], y[1]);
        }""")
    program = tools.link_program(folder / "main", folder / "main.c", folder / "m.o")
    assert tools.command(program) == "8 bytes: 21 43"
