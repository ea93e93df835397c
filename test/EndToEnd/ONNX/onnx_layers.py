"""One-node ONNX models with dynamic sizes, compared with ONNX Runtime at several of them."""

from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper

from support.onnx_text import build, run_reference
from support.runtime import Execution

MICROSOFT = "com.microsoft"


@dataclass
class Given:
    """An input of the model. A size that is a string is dynamic."""

    shape: list
    dtype: type = np.float32
    low: float = -1
    high: float | str = 1

    def draw(self, rng, sizes):
        shape = [sizes.get(size, size) for size in self.shape]
        high = sizes.get(self.high, self.high)
        if np.issubdtype(self.dtype, np.floating):
            return rng.uniform(self.low, high, shape).astype(self.dtype)
        return np.asarray(rng.integers(self.low, high, shape, endpoint=True)).astype(self.dtype)


def weights(rng, *shape):
    return rng.uniform(-1, 1, shape).astype(np.float32)


def make_model(nodes, given, constants, outputs, opset):
    inputs = [
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(np.dtype(each.dtype)), each.shape
        )
        for name, each in given.items()
    ]
    stored = [numpy_helper.from_array(np.asarray(each), name) for name, each in constants.items()]
    results = [helper.make_empty_tensor_value_info(name) for name in outputs]
    imports = [helper.make_opsetid("", opset), helper.make_opsetid(MICROSOFT, 1)]
    imports.append(helper.make_opsetid("ai.onnx.ml", 3))
    graph = helper.make_graph(nodes, "test", inputs, results, stored)
    return helper.make_model(graph, opset_imports=imports, ir_version=10)


class Checker:
    def __init__(self, folder, runtime, seed):
        self.folder, self.runtime = folder, runtime
        self.rng = np.random.default_rng(seed)

    def save_node(self, op, inputs, outputs=1, version=22, **attributes):
        """An input is a Given, a constant, or None to leave it out."""
        names = ["" if each is None else f"in{index}" for index, each in enumerate(inputs)]
        named = {name: each for name, each in zip(names, inputs, strict=True) if name}
        given = {name: each for name, each in named.items() if isinstance(each, Given)}
        constants = {name: each for name, each in named.items() if name not in given}
        results = [f"out{index}" for index in range(outputs)]
        node = helper.make_node(op, names, results, name="layer", **attributes)
        path = self.folder / "model.onnx"
        onnx.save(make_model([node], given, constants, results, version), path)
        return path, given

    def start(self, path):
        return Execution(self.runtime, build(path))

    def compare(self, path, given, sizes, atol=2e-5, avoids_saturation=False):
        """`sizes` lists the values of each dynamic size, one for each run."""
        execution = self.start(path)
        for values in zip(*sizes.values(), strict=True):
            named = dict(zip(sizes, values, strict=True))
            feeds = [each.draw(self.rng, named) for each in given.values()]
            found = execution.run(feeds)
            for ours, theirs in zip(
                found, run_reference(path, feeds, avoids_saturation), strict=True
            ):
                np.testing.assert_allclose(
                    ours, theirs, 1e-4, atol, err_msg=str(named), strict=True
                )

    def node(self, op, inputs, sizes, atol=2e-5, **options):
        self.compare(*self.save_node(op, inputs, **options), sizes, atol)
