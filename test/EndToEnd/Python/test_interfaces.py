"""DLPack, the caller's outputs, and ONNX Runtime's interface."""

import tracemalloc

import numpy as np
import onnxruntime
import pytest

from support import onnx_text

TWO = """g (float[N,2] x, int64[2] k) => (float[N,2] y, int64[2] m) { y = Neg(x) m = Abs(k) }"""
K = onnx_text.ints([-1, 2])


class Foreign:
    """A tensor that offers DLPack and nothing else."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return onnx_text.save(TWO, tmp_path_factory.mktemp("two"))


@pytest.fixture(scope="module")
def model(nn, path):
    return nn.compile(path, cpu="native")


def test_dlpack_goes_in_and_out_with_no_copy(model):
    x = onnx_text.floats(2**18, 2)
    y, m = np.empty_like(x), np.empty_like(K)
    tracemalloc.start()
    model.run_into([Foreign(y), m], Foreign(x), k=Foreign(K))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 20
    onnx_text.assert_same([y, m], [-x, abs(K)])
    onnx_text.assert_same(model.run(Foreign(x[::2]), K), [-x[::2], abs(K)])


def test_a_dynamic_output_fills_the_start_of_its_array(model):
    room, x = np.zeros(10, "f4"), onnx_text.floats(3, 2)
    y, _ = model.run_into([room, np.empty_like(K)], x, K)
    assert np.shares_memory(y, room)
    onnx_text.assert_same([y], [-x])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda x: [np.empty(5, "f4"), K.copy()], "needs 24 bytes"),
        (lambda x: [np.empty(6), K.copy()], "but got float64"),
        (lambda x: [x.copy(), np.empty(3, "i8")], r"'m' is int64\[2\], but got int64\[3\]"),
        (lambda x: [np.empty(12, "f4")[::2], K.copy()], "writable array in C order"),
        (lambda x: [x.tolist(), K.copy()], "needs an array"),
        (lambda x: [x, K.copy()], "overlaps input"),
        (lambda x: x, "a list of 2"),
    ],
)
def test_wrong_outputs(nn, model, make, cause):
    x = onnx_text.floats(3, 2)
    with pytest.raises(nn.ArgumentError, match=cause):
        model.run_into(make(x), x, K)


def test_outputs_that_outgrow_their_arrays_are_whole(nn, tmp_path):
    """Both outputs grow and shrink, and the state goes on."""
    text = """g (float[N] x, float[1] s) => (float[N] y, int64[1,M] where, float[1] t) {
        y = Neg(x) where = NonZero(x) top = ReduceMax(x) t = Add(s, top) }"""
    model = nn.compile(onnx_text.save(text, tmp_path), cpu="native", state={"s": "t"})
    for values in [1, 0], [0, 2, 2, 2], [4]:
        x = np.float32(values)
        onnx_text.assert_same(model.run(x), [-x, np.array(x.nonzero())])
    assert np.float32(1 + 2 + 4).tobytes() in model.save_state()


def script(ort, source):
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.execution_mode = ort.ExecutionMode.ORT_SEQUENTIAL
    assert "CPUExecutionProvider" in ort.get_available_providers()
    session = ort.InferenceSession(source, sess_options=options, providers=["CPUExecutionProvider"])
    ports = [(p.name, p.type, p.shape) for p in session.get_inputs() + session.get_outputs()]
    feed = {"k": K, "x": onnx_text.floats(3, 2)}
    outputs = session.run(None, feed) + session.run(["m"], feed) + session.run([], feed)
    return ports, session.get_providers(), [(each.dtype, each.tolist()) for each in outputs]


def test_a_script_for_onnx_runtime_needs_only_another_import(nn, path):
    assert script(nn, str(path)) == script(nn, path.read_bytes()) == script(onnxruntime, str(path))
