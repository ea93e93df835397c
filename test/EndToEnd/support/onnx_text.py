"""Small ONNX models, written in ONNX's text syntax and compared with ONNX Runtime."""

import numpy as np
import onnx
import pytest

from support import ort, tools


def parse(text, opset=18):
    header = f'<ir_version: 10, opset_import: ["" : {opset}, "local" : 1]>\n'
    return onnx.parser.parse_model(header + text)


def save(model, folder, opset=18):
    path = folder / "model.onnx"
    onnx.save(parse(model, opset) if isinstance(model, str) else model, path)
    return path


def write(text, folder, opset=18, **weights):
    """With initialisers, and with ONNX Runtime's ops if the text has any."""
    model = parse(text, opset)
    if "com.microsoft" in text:
        model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(np.asarray(weights[name]), name) for name in weights
    )
    return save(model, folder)


def floats(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)


def ints(values):
    return np.array(values, np.int64)


def run_reference(path, inputs, avoids_saturation=False):
    """Without VNNI its uint8 by int8 products saturate, unless its optimiser rewrites them."""
    return ort.Session(path, optimised=avoids_saturation).run(inputs)


def assert_same(outputs, expected):
    for actual, wanted in zip(outputs, expected, strict=True):
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(actual, wanted, rtol=1e-5, atol=1e-6, strict=True)
        else:
            np.testing.assert_array_equal(actual, wanted, strict=True)


def build(path, *options):
    return tools.compile_model(path, path.with_suffix(".so"), "--cpu=native", *options)


def compare(path, *input_lists):
    """One compiled model must match ONNX Runtime on each list of inputs."""
    compiled = build(path)
    for inputs in input_lists:
        assert_same(tools.run_model(compiled, inputs).outputs, run_reference(path, inputs))
    return compiled


def refusal(function, *arguments):
    """The message with which a tool ends."""
    with pytest.raises(tools.CommandError) as failure:
        function(*arguments)
    assert failure.value.status == 1, failure.value
    return failure.value.stderr


def imported(path, *options):
    return tools.tool("nn-translate", "--import-onnx", path, *options)
