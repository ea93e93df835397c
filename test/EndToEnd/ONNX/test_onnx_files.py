"""The ways in which an ONNX file can hold a model, and the ways in which it can be damaged."""

import os
import random

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from support import tools
from support.onnx_text import assert_same, compare, floats, imported, ints, parse, refusal, save

SCALE = "g (float[2, 8] x) => (float[2, 8] y) { y = Mul(x, w) }"


def with_constants(text, *tensors, opset=21):
    model = parse(text, opset)
    model.graph.initializer.extend(tensors)
    return model


@pytest.mark.parametrize("is_raw", [False, True])
def test_constants_of_each_type(is_raw, tmp_path):
    signed = ["float16", "float32", "float64", "int8", "int16", "int32", "int64"]
    unsigned = ["bool", "uint8", "uint16", "uint32", "uint64"]
    values = np.arange(-5, 6)
    arrays = [values.astype(t) for t in (*signed, ml_dtypes.bfloat16, ml_dtypes.int4)]
    arrays += [(values + 5).astype(t) for t in (*unsigned, ml_dtypes.uint4)]
    tensors = [
        numpy_helper.from_array(array, f"c{index}")
        if is_raw
        else helper.make_tensor(
            f"c{index}", helper.np_dtype_to_tensor_dtype(array.dtype), [11], array
        )
        for index, array in enumerate(arrays)
    ]
    assert all(tensor.HasField("raw_data") == is_raw for tensor in tensors)
    ports = ", ".join(f"double[11] y{index}" for index in range(len(arrays)))
    nodes = " ".join(f"y{index} = Cast<to=11>(c{index})" for index in range(len(arrays)))
    path = save(with_constants(f"g () => ({ports}) {{ {nodes} }}", *tensors), tmp_path)
    assert_same(tools.run_model(path, []).outputs, [array.astype(np.float64) for array in arrays])


def test_constant_in_each_form(tmp_path):
    text = """g () => (float a, float[2] b, int64 c, int64[2] d, int32[1] e) {
        a = Constant<value_float=1.5>() b = Constant<value_floats=[1.0, -2.0]>()
        c = Constant<value_int=9000000000>() d = Constant<value_ints=[-9000000000, 1]>()
        e = Constant<value=int32[1] {7}>() }"""
    compare(save(text, tmp_path), [])


@pytest.mark.parametrize("indices", [[1, 15], [[0, 1], [1, 7]]])
@pytest.mark.parametrize("is_node", [False, True])
def test_sparse_constant(indices, is_node, tmp_path):
    values = numpy_helper.from_array(np.float32([2, 3]), "w")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(ints(indices)), [2, 8])
    model = parse(SCALE)
    if is_node:
        model.graph.node.append(helper.make_node("Constant", [], ["w"], sparse_value=sparse))
    else:
        model.graph.sparse_initializer.append(sparse)
    dense = np.zeros((2, 8), np.float32)
    dense[0, 1], dense[1, 7] = 2, 3
    outputs = tools.run_model(save(model, tmp_path), [floats(2, 8)]).outputs
    assert_same(outputs, [floats(2, 8) * dense])


def test_external_data(tmp_path):
    weights = [numpy_helper.from_array(floats(8) + i, name) for i, name in enumerate("vw")]
    text = "g (float[2, 8] x) => (float[2, 8] y) { a = Add(x, v) y = Mul(a, w) }"
    path = tmp_path / "model.onnx"
    (tmp_path / "data").mkdir()
    model = with_constants(text, *weights)
    onnx.save(model, path, save_as_external_data=True, location="data/all", size_threshold=0)
    assert (tmp_path / "data/all").stat().st_size >= 64
    compare(path, [floats(2, 8)])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"location": "../outside"}, "outside the model's folder"),
        ({"location": "{root}/outside"}, "outside the model's folder"),
        ({"location": "link"}, "outside the model's folder"),
        ({"location": "missing"}, "No such file"),
        ({"location": "."}, "cannot read the model's weights"),
        ({}, "does not name it"),
        ({"location": "inside", "offset": "4"}, "32 bytes at offset 4, but 'inside' has only 32"),
        ({"location": "inside", "offset": str(2**64 - 1)}, "has only 32"),
        ({"location": "inside", "offset": "-4"}, "not a count of bytes"),
        ({"location": "inside", "length": "16"}, "has 16 bytes, but float32 [8] needs 32"),
    ],
)
def test_bad_external_data(settings, message, tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    for path in tmp_path / "outside", folder / "inside":
        path.write_bytes(bytes(32))
    (folder / "link").symlink_to(tmp_path / "outside")
    tensor = TensorProto(name="w", data_type=1, dims=[8], data_location=TensorProto.EXTERNAL)
    for key, value in settings.items():
        tensor.external_data.add(key=key, value=value.format(root=tmp_path))
    assert message in refusal(imported, save(with_constants(SCALE, tensor), folder))


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))


def fill_hub_cache(cache, location, data):
    """As huggingface_hub lays it out. The snapshot's `data` links to the file `data`."""
    repository = cache / "models--someone--something"
    folder = repository / "snapshots/1234/onnx"
    for path in repository / "blobs/aa", cache / "blobs/bb/bbbb", cache / "token":
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(floats(8).tobytes())
    (cache / "blobs/.huggingface-shared-blobs").write_text("1\n")
    link(repository / "blobs/shared", cache / "blobs/bb/bbbb")
    link(repository / "blobs/stray", cache / "token")
    link(folder.parent / "sibling", repository / "blobs/aa")
    link(folder / "store", repository / "blobs")
    link(folder / "data", repository / data)
    tensor = TensorProto(name="w", data_type=1, dims=[8], data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value=location)
    (repository / "blobs/cc").write_bytes(with_constants(SCALE, tensor).SerializeToString())
    link(folder / "model.onnx", repository / "blobs/cc")
    return folder / "model.onnx"


@pytest.mark.parametrize("data", ["blobs/aa", "blobs/shared"])
def test_external_data_in_the_hubs_cache(data, tmp_path):
    outputs = tools.run_model(fill_hub_cache(tmp_path, "data", data), [floats(2, 8)]).outputs
    assert_same(outputs, [floats(2, 8) * floats(8)])


@pytest.mark.parametrize(
    ("location", "data"),
    [
        ("data", "../token"),
        ("data", "blobs/stray"),
        ("../../../blobs/aa", "blobs/aa"),
        ("../sibling", "blobs/aa"),
        ("store/aa", "blobs/aa"),
    ],
)
def test_the_hubs_cache_opens_no_other_way_out(location, data, tmp_path):
    path = fill_hub_cache(tmp_path, location, data)
    assert "outside the model's folder" in refusal(imported, path)


def test_a_linked_model_does_not_open_its_targets_folder(tmp_path):
    blobs = fill_hub_cache(tmp_path, "data", "blobs/aa").resolve().parent
    link(tmp_path / "mine/model.onnx", blobs / "cc")
    link(tmp_path / "mine/data", blobs / "aa")
    assert "outside the model's folder" in refusal(imported, tmp_path / "mine/model.onnx")


FUNCTION = '<domain: "local", opset_import: ["" : 18, "local" : 1]>'
FUNCTIONS = f"""
    g (float[N] x, bool c) => (float[N] y) <float top = {{0.5}}> {{
        a = local.Outer<slope=0.3>(x, c, top) y = local.Outer(a, c) }}
    {FUNCTION} Outer <slope: float = 2.0> (x, c, top) => (y) {{
        a = Clip(x, , top)
        y = If(c) <
            then_branch = t () => (float[N] r) {{ r = local.Inner<alpha: float = @slope>(a) }},
            else_branch = e () => (float[N] r) {{ r = local.Inner(a) }}> }}
    {FUNCTION} Inner <alpha> (a) => (x) {{ x = LeakyRelu<alpha: float = @alpha>(a) }}"""


def test_local_functions(tmp_path):
    path = save(FUNCTIONS, tmp_path)
    x = floats(20)
    for condition, slope in (True, 0.3 * 2), (False, 0.01 * 0.01):
        expected = np.where(x < 0, x * np.float32(slope), np.minimum(x, 0.5))
        assert_same(tools.run_model(path, [x, np.array(condition)]).outputs, [expected])


def test_overloads(tmp_path):
    model = parse(f"""g (float[4] x) => (float[4] y, float[4] z) {{ y = local.F(x) z = local.F(x) }}
        {FUNCTION} F (x) => (y) {{ y = Neg(x) }} {FUNCTION} F (x) => (y) {{ y = Abs(x) }}""")
    model.functions[1].overload = model.graph.node[1].overload = "other"
    compare(save(model, tmp_path), [floats(4)])


def test_functions_that_never_end(tmp_path):
    main = "g (float[4] x) => (float[4] y) { y = local.F0(x) }"
    recursive = f"{main} {FUNCTION} F0 (x) => (y) {{ y = local.F0(x) }}"
    assert "calls itself" in refusal(imported, save(recursive, tmp_path))
    chain = (f"{FUNCTION} F{i} (x) => (y) {{ y = local.F{i + 1}(x) }}" for i in range(500))
    assert "nested more than" in refusal(imported, save(main + " ".join(chain), tmp_path))


def test_a_long_chain_in_reverse_order_with_dead_nodes(tmp_path):
    count = 100_001
    model = parse(f"g (float[4] x0) => (float[4] x{count}) {{ unused = local.Missing(x0) }}")
    for index in range(count, 0, -1):
        op = "Neg" if index == 7 else "Identity"
        model.graph.node.add(op_type=op, input=[f"x{index - 1}"], output=[f"x{index}"])
    assert_same(tools.run_model(save(model, tmp_path), [floats(4)]).outputs, [-floats(4)])


def test_an_input_with_an_initialiser_is_a_constant(tmp_path):
    text = "g (float[2] w, float[2] x) => (float[2] y, float[2] x, float[2] w) { y = Mul(x, w) }"
    path = save(with_constants(text, numpy_helper.from_array(np.float32([2, 3]), "w")), tmp_path)
    x = floats(2)
    for options, w in ([], [2, 3]), (["--input-value", "w=-1,0.5"], [-1, 0.5]):
        outputs = tools.run_model(path, [x], *options).outputs
        assert_same(outputs, [x * np.float32(w), x, np.float32(w)])


def test_declared_shapes_inside_the_graph_are_ignored(tmp_path):
    text = "g (float[4] x) => (float[7, 7] y) <int64[9] a> { a = Neg(x) y = Abs(a) }"
    assert_same(tools.run_model(save(text, tmp_path), [floats(4)]).outputs, [abs(floats(4))])


DAMAGED = """g (float[N, 4, 6] x, int64[2] s, int64[3, 1] i, bool c) => (float[?] y)
    <int64[1] one = {1}, int64[1] end = {3}, int64 n = {2}, int64[6] pads = {0, 1, 0, 0, 0, 1}> {
    a = Slice(x, one, end, one) p = Pad<mode="edge">(a, pads) t = Transpose<perm=[2, 0, 1]>(p)
    g = GatherND(t, i) v, k = TopK<axis=-1>(g, one) m = ReduceMax<keepdims=0>(v, one)
    r = Reshape(m, s) h, j = Split<axis=0, num_outputs=2>(r)
    y = Loop(n, c, h) <body = b (int64 q, bool d, float[?] u) => (bool e, float[?] w) {
        e = Not(d) w = Concat<axis=0>(u, j) }> }"""


def test_damaged_files_never_crash(seed, tmp_path):
    generator = random.Random(seed)
    path = tmp_path / "damaged.onnx"
    refusals = []
    for text in DAMAGED, FUNCTIONS:
        whole = save(text, tmp_path).read_bytes()
        imported(tmp_path / "model.onnx")
        for _ in range(60):
            data = bytearray(whole)
            place = generator.randrange(len(data))
            data[place] = generator.choice([0, 1, 2, 7, 127, 255, data[place] ^ 1])
            path.write_bytes(data[:place] if generator.random() < 0.1 else data)
            try:
                imported(path)
            except tools.CommandError as error:
                refusals.append(error)
    assert len(refusals) > 30
    for error in refusals:
        assert (error.status, "error: " in error.stderr) == (1, True), error
