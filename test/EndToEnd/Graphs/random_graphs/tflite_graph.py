import numpy as np
from ai_edge_litert.interpreter import Interpreter

from Graphs.random_graphs import tflite_recipes
from Graphs.random_graphs.graph import Graph, Tensor
from support.litert import Kernels
from support.tflite_writer import Model


def write_model(nodes, inputs, outputs=None, run=0):
    """Without `outputs`, they are the last node's."""
    model = Model()
    graph = model.add_graph()
    written = {
        each: graph.input(each.runs[run][0].shape, each.dtype, each.name, each.quantization)
        for each in inputs
    }
    for node in nodes:
        first = next(each for each in node.inputs if isinstance(each, Tensor))
        results = [
            graph.tensor(dtype=dtype, quantization=node.settings.get("quantization"))
            for dtype in node.settings.get("types", [first.dtype])
        ]
        operands = [written[each] if isinstance(each, Tensor) else each for each in node.inputs]
        graph.add_op(node.op, operands, results, node.settings.get("options"))
        written.update(zip(node.outputs, results, strict=False))
    graph.output(*(results if outputs is None else map(written.get, outputs)))
    return model


class TFLiteGraph(Graph):
    RECIPES = tflite_recipes.RECIPES
    INPUT_TYPES = (*[np.float32] * 7, np.int32)
    REFUSALS = (RuntimeError, ValueError)

    def load(self, node):
        tensors = [each for each in node.inputs if isinstance(each, Tensor)]
        distinct = list(dict.fromkeys(tensors))

        def compute(values):
            given = dict(zip(tensors, values, strict=True))
            run = int(any(given[each].shape != each.runs[0][0].shape for each in distinct))
            interpreter = Interpreter(
                model_content=write_model([node], distinct, run=run).serialize(),
                experimental_op_resolver_type=Kernels.REFERENCE.value,
            )
            interpreter.allocate_tensors()
            for port, each in zip(interpreter.get_input_details(), distinct, strict=True):
                interpreter.set_tensor(port["index"], given[each])
            interpreter.invoke()
            return [
                np.asarray(interpreter.get_tensor(each["index"]))
                for each in interpreter.get_output_details()
            ]

        return compute

    def save(self, folder):
        """Gives the file and its options."""
        path = write_model(self.nodes, self.inputs, self.outputs).save(folder / "model.tflite")
        return path, [
            f"--input-shape={each.name}="
            + "x".join("?" if size in self.sizes else str(size) for size in each.declared)
            for each in self.inputs
        ]
