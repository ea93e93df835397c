import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime.capi import onnxruntime_pybind11_state as errors

from Graphs.random_graphs import onnx_recipes
from Graphs.random_graphs.graph import Graph, Tensor


def write_model(nodes, inputs, outputs, declares_shapes):
    protos, constants = [], []
    for node in nodes:
        names = []
        for each in node.inputs:
            if each is not None and not isinstance(each, Tensor):
                constants.append(numpy_helper.from_array(np.asarray(each), f"c{len(constants)}"))
                each = constants[-1]
            names.append(each.name if each is not None else "")
        settings = dict(node.settings)
        count = settings.pop("results", 1)
        # The last inputs may be read by the node's subgraphs alone.
        names = names[: len(names) - settings.pop("captures", 0)]
        results = [each.name for each in node.outputs] or outputs[:count]
        protos.append(helper.make_node(node.op, names, results, **settings))
    ports = [
        helper.make_tensor_value_info(
            each.name,
            helper.np_dtype_to_tensor_dtype(each.dtype),
            each.declared if declares_shapes else [None] * each.rank,
        )
        for each in inputs
    ]
    results = list(map(helper.make_empty_tensor_value_info, outputs))
    graph = helper.make_graph(protos, "random", ports, results, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


class OnnxGraph(Graph):
    RECIPES = onnx_recipes.RECIPES
    INPUT_TYPES = (*[np.float32] * 8, np.float64, np.float64, np.int32, np.int64)
    REFUSALS = (
        errors.Fail,
        errors.InvalidArgument,
        errors.InvalidGraph,
        errors.NotImplemented,
        errors.RuntimeException,
    )

    def load(self, node):
        tensors = [each for each in node.inputs if isinstance(each, Tensor)]
        outputs = [f"y{index}" for index in range(node.settings.get("results", 1))]
        model = write_model([node], dict.fromkeys(tensors), outputs, declares_shapes=False)
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        names = [each.name for each in tensors]
        return lambda values: session.run(None, dict(zip(names, values, strict=True)))

    def save(self, folder):
        """Gives the file and its options."""
        outputs = [each.name for each in self.outputs]
        path = folder / "model.onnx"
        onnx.save(write_model(self.nodes, self.inputs, outputs, declares_shapes=True), path)
        return path, []
