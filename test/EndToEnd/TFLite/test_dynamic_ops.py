"""The cases of test_ops.py, compiled for sizes that are known only at run time."""

import random
import re

import numpy as np
import pytest

from support import REPOSITORY, litert, tools
from support.goldens import assert_close
from support.runtime import Execution
from support.tflite_writer import schema
from TFLite.op_cases import GENERATORS
from TFLite.op_cases.cases import Cases, ints
from TFLite.op_cases.element_types import types_of
from TFLite.op_cases.quantized import PRODUCTS, QuantizedCases
from TFLite.test_quantized_ops import check_dynamic_range
from TFLite.test_state import check

MANUAL = (REPOSITORY / "docs/ops-tflite.md").read_text()
STATIC_OPS = set(re.findall(r"^\| `(\w+)` \|.*Static shapes only", MANUAL, re.MULTILINE))
# Their cases keep a variable of an input's shape, and state is static.
STATE_OPS = {"ASSIGN_VARIABLE", "CALL_ONCE", "READ_VARIABLE", "VAR_HANDLE"}
# The operands that are sizes or positions.
SIZE_OPERANDS = {
    "BATCH_TO_SPACE_ND": [2],
    "BROADCAST_ARGS": [0, 1],
    "BROADCAST_TO": [1],
    "FILL": [0],
    "MIRROR_PAD": [1],
    "ONE_HOT": [1],
    "PAD": [1],
    "RANGE": [0, 1, 2],
    "RESHAPE": [1],
    "RESIZE_BILINEAR": [1],
    "SCATTER_ND": [2],
    "SEGMENT_SUM": [1],
    "SLICE": [1, 2],
    "SPACE_TO_BATCH_ND": [2],
    "SPARSE_TO_DENSE": [1],
    "SPLIT_V": [1],
    "STRIDED_SLICE": [1, 2],
    "TILE": [1],
    "TOPK_V2": [1],
    "TRANSPOSE_CONV": [0],
    "UNIQUE": [0],
    "UNSORTED_SEGMENT_MAX": [2],
    "WHERE": [0],
}


@pytest.fixture
def write(seed, is_long, tmp_path):
    def write_cases(op, *form):
        cases = Cases(op, f"dynamic {form} {seed}", tmp_path / "model.tflite")
        generate, count = GENERATORS[op]
        cases.dtype = types_of(op, count)[0]
        for _ in range(count if is_long else min(count, 2)):
            generate(cases, *form)
        cases.model.save(cases.path)
        return cases

    return write_cases


def make_dynamic(cases, chance):
    """Options that make sizes of the inputs dynamic, but not of weights or lists of sizes."""
    table, chooser = cases.graph.table, random.Random(cases.random())
    is_convolution = "CONV" in cases.op.upper() and cases.op not in STATIC_OPS
    filters = {op.inputs[1] for op in table.operators} if is_convolution else set()
    options = []
    for index in table.inputs:
        tensor = table.tensors[index]
        is_list = len(tensor.shape) == 1 and tensor.type in (
            schema.TensorType.INT32,
            schema.TensorType.INT64,
        )
        if index not in filters and not (is_list and cases.op in SIZE_OPERANDS):
            sizes = ["?" if chooser.random() < chance else str(size) for size in tensor.shape]
            options += ["--input-shape", f"{tensor.name}={'x'.join(sizes)}"]
    return options


def run(runtime, path, inputs, *options):
    library = tools.compile_model(path, path.with_suffix(".so"), "--cpu=native", *options)
    return Execution(runtime, library).run(inputs)


@pytest.mark.parametrize("op", sorted(set(GENERATORS) - STATIC_OPS - STATE_OPS))
def test_dynamic_inputs(op, write, runtime):
    cases = write(op)
    try:
        actual = run(runtime, cases.path, cases.inputs, *make_dynamic(cases, 0.75))
    except tools.CommandError as refusal:
        # A rank, the parts of a wider number, or complex numbers.
        is_clean = refusal.status == 1 and re.search("static shape|last axis", refusal.stderr)
        if op not in ("SQUEEZE", "BITCAST", "CAST") or not is_clean:
            raise
    else:
        cases.check(actual, cases.expected_outputs())


@pytest.mark.parametrize("op", sorted(STATIC_OPS))
def test_an_op_for_static_shapes_refuses_others(op, write):
    cases = write(op)
    if not any(values.ndim for values in cases.inputs):
        pytest.skip("these cases have no input with a size")
    with pytest.raises(tools.CommandError, match=r"must have a static shape.*--input-shape") as e:
        tools.compile_model(cases.path, cases.path.with_suffix(".o"), *make_dynamic(cases, 1))
    assert e.value.status == 1


@pytest.mark.parametrize("op", sorted(SIZE_OPERANDS))
def test_sizes_that_are_inputs(op, write, runtime):
    cases = write(op)
    expected, table = cases.expected_outputs(), cases.graph.table
    names = {code: name for name, code in vars(schema.TensorType).items()}
    for node in table.operators:
        for position, index in enumerate(node.inputs):
            if position in SIZE_OPERANDS[op] and index >= 0 and table.tensors[index].buffer:
                tensor = table.tensors[index]
                data = cases.model.table.buffers[tensor.buffer].data
                values = np.frombuffer(data, names[tensor.type].lower()).reshape(tensor.shape)
                node.inputs[position] = cases.feed(values).index
    cases.check(run(runtime, cases.model.save(cases.path), cases.inputs), expected)


@pytest.mark.parametrize(
    ("op", "scheme"),
    [
        *((op, "int8") for op in ["ADD", "AVERAGE_POOL_2D", "MAX_POOL_2D", "MEAN", "SOFTMAX"]),
        *(
            (op, scheme)
            for op in ["CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED"]
            for scheme in ["int8", "hybrid"]
        ),
    ],
)
def test_quantised_forms(op, scheme, write, runtime):
    cases = write(op)
    model = QuantizedCases(cases, scheme)
    actual = run(runtime, model.path, model.inputs, *make_dynamic(cases, 1))
    expected = litert.expected_outputs(model.path, model.inputs)
    for ours, theirs, what in zip(actual, expected, cases.descriptions, strict=True):
        if scheme == "hybrid":
            check_dynamic_range(ours, theirs, what)
        else:
            assert_close(ours, theirs, 1 if op in PRODUCTS else 2, 0, what)


@pytest.mark.parametrize("form", ["hybrid", "integer"])
def test_quantised_lstm_of_any_length(form, write, runtime):
    cases = write("UNIDIRECTIONAL_SEQUENCE_LSTM", form)
    actual = run(runtime, cases.path, cases.inputs, *make_dynamic(cases, 1))
    check(actual, cases.expected_outputs(), cases.descriptions, form)


@pytest.mark.parametrize("shape", ["1x?x3", "1x5000x3"])
def test_state_carries_over_long_sequences(shape, runtime, tmp_path):
    c = Cases("UNIDIRECTIONAL_SEQUENCE_RNN", 0, tmp_path / "model.tflite")
    x, state = c.graph.input([1, 2, 3], name="x"), c.graph.tensor([1, 4])
    state.table.isVariable = True
    options = schema.SequenceRNNOptionsT(False, schema.ActivationFunctionType.TANH)
    c.add([x, c.values([4, 3]), c.values([4, 4], -0.3, 0.3), c.values([4]), state], options)
    c.model.save(c.path)
    library = tools.compile_model(c.path, tmp_path / "model.so", f"--input-shape=x={shape}")
    execution = Execution(runtime, library)
    parts = [c.values([1, n, 3]) for n in ([7, 0, 1, 300] if "?" in shape else [5000, 5000])]
    outputs = np.concatenate([execution.run([part])[0] for part in parts], 1)
    c.check([outputs], litert.Session(c.path).run([np.concatenate(parts, 1)]))


def test_input_value(runtime, tmp_path):
    c = Cases("RESHAPE", 0, tmp_path / "model.tflite")
    shape = c.graph.input([2], np.int32, "shape")
    c.add([c.input([2, 6]), shape])
    c.model.save(c.path)
    library = tools.compile_model(c.path, tmp_path / "model.so", "--input-value=shape=-1,4")
    execution = Execution(runtime, library)
    assert execution.declared[0].shape == (3, 4)
    c.check(execution.run(c.inputs), litert.Session(c.path).run([ints([-1, 4]), *c.inputs]))
