"""Ops that are about how a file is put together: variables, subgraphs and sparse weights."""

import numpy as np

from support.tflite_writer import schema
from TFLite.op_cases.cases import generates


def handle(graph, name):
    resource = graph.tensor([])
    resource.table.type = schema.TensorType.RESOURCE
    return graph.op("VAR_HANDLE", [], schema.VarHandleOptionsT("", name), resource)


def initialise(model, graph, **variables):
    setup = model.add_graph("setup")
    for name, values in variables.items():
        setup.add_op("ASSIGN_VARIABLE", [handle(setup, name), values], [])
    graph.add_op("CALL_ONCE", [], [], schema.CallOnceOptionsT(setup.index))


@generates("VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE", "CALL_ONCE", count=3)
def variable(cases):
    graph, shape, name = cases.graph, cases.shape(), f"v{len(cases.descriptions)}"
    initialise(cases.model, graph, **{name: cases.values(shape)})

    def read():
        return graph.op("READ_VARIABLE", [handle(graph, name)], result=graph.tensor(shape))

    before = read()
    if cases.random() < 0.8:
        total = graph.op("ADD", [before, cases.input(shape)])
        graph.add_op("ASSIGN_VARIABLE", [handle(graph, name), total], [])
    cases.add([before, read()], op="MUL")


@generates("STABLEHLO_COMPOSITE", count=3)
def composite(cases):
    def options(graph):
        no_attributes = np.zeros(0, np.uint8)
        return schema.StableHLOCompositeOptionsT("test.op", graph.index, no_attributes, 0, 1)

    shape = cases.shape()
    inner, outer = cases.model.add_graph("inner"), cases.model.add_graph("outer")
    inner.output(inner.op("MUL", [inner.input(shape), cases.values(shape)]))
    x, y = outer.input(shape), outer.input(shape)
    scaled = outer.op("STABLEHLO_COMPOSITE", [x], options(inner), outer.tensor(shape))
    outer.output(outer.op("SUB", [scaled, y]), outer.op("TANH", [scaled]))
    cases.add([cases.input(shape), cases.weights(shape)], options(outer), results=2)


def sparse_constant(cases, values, blocks, order, compressed):
    """`blocks` maps axes to sizes. `order` and `compressed` are by level."""
    split = [
        (size // blocks.get(axis, 1), blocks.get(axis, 1)) for axis, size in enumerate(values.shape)
    ]
    tree = values.reshape([size for pair in split for size in pair])
    axes = [2 * axis for axis in range(values.ndim)] + [2 * axis + 1 for axis in blocks]
    tree = np.moveaxis(tree, [axes[axis] for axis in order], range(len(order)))
    nodes, levels = [tree], []
    for size, is_compressed in zip(tree.shape, compressed, strict=False):
        kept = [[i for i in range(size) if not is_compressed or node[i].any()] for node in nodes]
        nodes = [node[i] for node, indices in zip(nodes, kept, strict=True) for i in indices]
        level = schema.DimensionMetadataT(denseSize=size)
        if is_compressed:
            level.format = schema.DimensionType.SPARSE_CSR
            kind = cases.choice(
                ["Int32Vector", "Uint16Vector"] + ["Uint8Vector"] * (len(nodes) < 256)
            )
            vector = getattr(schema, kind + "T")
            level.arraySegments = vector(np.cumsum([0, *map(len, kept)]).tolist())
            level.arrayIndices = vector([i for indices in kept for i in indices])
            level.arraySegmentsType = level.arrayIndicesType = getattr(
                schema.SparseIndexVector, kind
            )
        levels.append(level)
    tensor = cases.graph.constant(np.array(nodes, values.dtype))
    tensor.table.shape = list(values.shape)
    tensor.table.sparsity = schema.SparsityParametersT(order, list(blocks), levels)
    return tensor


def pruned(cases, shape):
    values = cases.values(shape)
    values[cases.values(shape) < 1] = 0
    values.flat[0] = 1
    return values


@generates("DENSIFY", count=8)
def densify(cases):
    graph = cases.graph
    if cases.random() < 0.25:
        # Straight into the op, in the two layouts that LiteRT has kernels for.
        blocks, shape = cases.choice([{}, {1: 4}]), [cases.channels(), 4 * cases.randint(1, 6)]
        order = list(range(2 + len(blocks)))
        weights = sparse_constant(
            cases, pruned(cases, shape), blocks, order, [i == 1 for i in order]
        )
        inputs = [cases.input([2, shape[1]]), weights, cases.values(shape[:1])]
        return cases.add(inputs, schema.FullyConnectedOptionsT(), op="FULLY_CONNECTED")

    rank = cases.randint(1, 4)
    blocks = {axis: cases.randint(2, 3) for axis in range(rank) if cases.random() < 0.4}
    shape = [cases.randint(1, 4) * blocks.get(axis, 1) for axis in range(rank)]
    order = cases.sample(range(rank), rank) + list(range(rank, rank + len(blocks)))
    compressed = [level < rank and cases.flag() for level in range(len(order))]
    dtype = cases.choice([np.float32, np.float16])
    weights = sparse_constant(cases, pruned(cases, shape).astype(dtype), blocks, order, compressed)
    dense = graph.op("DENSIFY", [weights], result=graph.tensor(shape, dtype))
    if dtype == np.float16:
        dense = graph.op("DEQUANTIZE", [dense])
    cases.add([cases.input(shape), dense], op="ADD")
