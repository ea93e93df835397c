"""A damaged model is refused with a message, or imports to valid IR. It never crashes the tool."""

import random
import subprocess
import zlib

import numpy as np
import onnx
import pytest

from ONNX.onnx_node_cases import all_models
from support import tools
from support.tflite_writer import schema
from TFLite.op_cases import GENERATORS, write_cases
from Tools.fuzz_seeds import with_constant_inputs

EXTREMES = [0, 1, -1, 2, -2, 3, 17, 2**16, 2**31 - 1, -(2**31)]
NUMERIC_OPTIONS = [
    "stride",
    "dilation",
    "filter",
    "axis",
    "Mask",
    "blockSize",
    "batchDim",
    "seqDim",
    "radius",
]


def replace_one(numbers, rng):
    start = rng.randint(0, len(numbers))
    numbers[start : start + rng.randint(0, 2)] = rng.sample(EXTREMES, rng.randint(0, 1))


def damage(model, rng):
    """Changes one number that the FlatBuffers verifier has no way to check."""
    graph = model.subgraphs[0]
    op, tensor = rng.choice(graph.operators), rng.choice(graph.tensors)
    options = vars(op.builtinOptions) if op.builtinOptions else {}
    fields = [name for name in options if any(part in name for part in NUMERIC_OPTIONS)]
    indices = [
        model.buffers[each.buffer]
        for each in graph.tensors
        if each.buffer
        and each.type == schema.TensorType.INT32
        and len(model.buffers[each.buffer].data) in range(4, 2**31, 4)
    ]
    later = vars(op.builtinOptions2) if op.builtinOptions2 else {}
    lists = [value for value in later.values() if isinstance(value, list)]
    kind = rng.randrange(6)
    if kind == 0 and fields:
        options[rng.choice(fields)] = rng.choice(EXTREMES)
    elif kind <= 1 and lists:
        replace_one(rng.choice(lists), rng)
    elif kind <= 2 and indices:
        buffer = rng.choice(indices)
        values = np.frombuffer(buffer.data, np.int32).copy()
        values[rng.randrange(len(values))] = rng.choice(EXTREMES)
        buffer.data = values.tobytes()
    elif kind == 3 and op.inputs:
        op.inputs[rng.randrange(len(op.inputs))] = rng.randint(-2, len(graph.tensors))
    elif kind == 4:
        tensor.type = rng.randrange(18)
    else:
        replace_one(tensor.shape, rng)


def check_import(path):
    imported = path.with_suffix(".mlir")
    try:
        tools.tool("nn-translate", "--import-tflite", path, "-o", imported)
    except tools.CommandError as refusal:
        if refusal.status != 1 or f"{path}: error: " not in refusal.stderr:
            raise
    else:
        tools.tool("nn-opt", imported)


@pytest.mark.parametrize("op", sorted(GENERATORS))
def test_wrong_numbers(op, seed, tmp_path):
    cases = write_cases(op, seed, tmp_path / "model.tflite")
    # A bad node does not stop the import, so the damage can pile up.
    for count in 1, 4, 20:
        for _ in range(count):
            damage(cases.model.table, cases)
        check_import(cases.model.save(cases.path))


def test_wrong_bytes(seed, tmp_path):
    rng = random.Random(seed)
    path = tmp_path / "model.tflite"
    for op in rng.sample(sorted(GENERATORS), 30):
        contents = bytearray(write_cases(op, seed, path).path.read_bytes())
        for _ in range(rng.randint(1, 4)):
            contents[rng.randrange(len(contents))] = rng.randrange(256)
        path.write_bytes(contents)
        check_import(path)


def damage_onnx(graph, rng):
    """Changes one number, type or input, and leaves a well-formed file."""
    node = rng.choice(graph.node)
    number = rng.choice([*EXTREMES, 2**32, 2**62, 2**63 - 1, -(2**63)])
    ports = [port.type.tensor_type for port in graph.input if port.type.HasField("tensor_type")]
    kind = rng.randrange(8)
    if kind <= 2 and node.attribute:
        attribute = rng.choice(node.attribute)
        if attribute.ints:
            attribute.ints[rng.randrange(len(attribute.ints))] = number
        elif attribute.g.node:
            damage_onnx(attribute.g, rng)
        else:
            attribute.i, attribute.f = number, rng.choice([number, np.nan, np.inf, 1e-30])
    elif kind <= 4 and graph.initializer:
        tensor = rng.choice(graph.initializer)
        values = onnx.numpy_helper.to_array(tensor).copy()
        if values.size and values.dtype.kind in "iuf":
            with np.errstate(over="ignore"):
                values.flat[rng.randrange(values.size)] = np.int64(number).astype(values.dtype)
            values = rng.choice([values] * 6 + [values[None], values.ravel()[1:], values.max()])
            tensor.CopyFrom(onnx.numpy_helper.from_array(np.asarray(values), tensor.name))
    elif kind <= 5 and ports:
        sizes = rng.choice(ports).shape.dim
        if sizes and rng.random() < 0.2:
            sizes.pop()
        else:
            size = rng.choice(sizes) if sizes and rng.random() < 0.8 else sizes.add()
            size.dim_value = number
    elif kind == 6 and ports:
        rng.choice(ports).elem_type = rng.randrange(17)
    elif node.input:
        node.input[rng.randrange(len(node.input))] = rng.choice(["", *node.input])


def check_compile(path):
    caps = ["prlimit", f"--as={4 << 30}", "--cpu=60"]
    files = [path, "-o", path.with_suffix(".o")]
    command = [*caps, tools.BUILD / "bin/nn-compile", *files, "--cpu=native"]
    result = subprocess.run(command, capture_output=True, timeout=600)
    assert (result.returncode, b"error: " in result.stderr) in [(0, False), (1, True)]


def test_wrong_onnx_numbers(seed, tmp_path):
    rng = random.Random(seed)
    for source in rng.sample(all_models(), 40):
        model = with_constant_inputs(onnx.load(source), source.parent, 1)
        damage_onnx(model.graph, rng)
        onnx.save(model, tmp_path / "model.onnx")
        check_compile(tmp_path / "model.onnx")


def damage_file(contents, rng):
    """Cuts the file, or harms its structure, which compresses better than its weights do."""
    kind = rng.randrange(5)
    if kind == 0:
        return contents[: rng.randrange(len(contents))]
    for _ in range(rng.randint(1, 12)):
        places = [rng.randrange(len(contents) - 256) for _ in range(30)]
        at = min(places, key=lambda place: len(zlib.compress(contents[place : place + 256])))
        at += rng.randrange(128)
        if kind == 1:
            contents[at] ^= 1 << rng.randrange(8)
        elif kind == 2:
            contents[at & ~3 : (at & ~3) + 4] = np.int32(rng.choice(EXTREMES)).tobytes()
        elif kind == 3:
            contents[at] = rng.randrange(256)
        else:
            contents[at : at + rng.randrange(64)] = rng.randbytes(rng.randrange(64))
    return contents


@pytest.mark.parametrize(
    "name",
    [
        "blazeface_fp16",
        "kws_dscnn_int8",
        "mnist_lstm_f32",
        "mnist_lstm_int8",
        "resnet8_f32",
        "selfie_segmentation_fp16",
        "silero_vad",
        "ultraface_slim_qdq",
        "vittrack",
        "yunet_dynamic",
    ],
)
def test_damaged_real_files_compile_or_get_a_message(golden, name, seed, tmp_path):
    rng, source = random.Random(f"{name} {seed}"), golden(name).path
    path = tmp_path / source.name
    for _ in range(4):
        path.write_bytes(damage_file(bytearray(source.read_bytes()), rng))
        check_compile(path)
