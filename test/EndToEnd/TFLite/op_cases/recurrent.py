"""Recurrent ops, in each form: "float", "hybrid" (8-bit weights) and "integer".

Cases on which LiteRT contradicts itself or overruns memory are left out, and marked "LiteRT".
"""

import numpy as np

from support.tflite_writer import Quantization, schema
from TFLite.op_cases.cases import generates

INPUT = Quantization([1 / 64], [3])
OUTPUT = Quantization([1 / 100], [-2])
CELL = Quantization([2**-12], [0])
# Of the weights of a normalisation, and of a gate before it.
NORM, GATE = Quantization([2**-14], [0]), Quantization([2**-11], [0])


def stored(values, quantization, dtype):
    steps = np.round(values / quantization.scales[0]) + quantization.zero_points[0]
    return np.clip(steps, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


class Layer:
    """Makes the tensors of one op."""

    def __init__(self, cases, form):
        self.cases, self.graph = cases, cases.graph
        self.form, self.integer = form, form == "integer"
        self.batch, self.steps = cases.choice([1, 1, 2, 3]), cases.randint(1, 5)
        self.time_major = cases.flag()
        self.options = {"asymmetricQuantizeInputs": cases.flag()}

    def input(self, features, sequence=True):
        outer = [self.steps, self.batch][:: 1 if self.time_major else -1]
        values = self.cases.values([*(outer if sequence else [self.batch]), features])
        if not self.integer:
            return self.cases.feed(values)
        self.cases.inputs.append(stored(values, INPUT, np.int8))
        return self.graph.input(values.shape, np.int8, quantization=INPUT)

    def weights(self, shape, dtype=np.int8):
        bound = self.cases.uniform(0.5, 1.5) / np.sqrt(shape[-1])
        values = self.cases.values(shape, -bound, bound)
        if self.form == "float":
            return self.graph.constant(values)
        dtype = dtype if self.integer else np.int8
        quantization = Quantization([bound / np.iinfo(dtype).max], [0])
        return self.graph.constant(stored(values, quantization, dtype), None, quantization)

    def vector(self, size, scale, dtype=np.int32):
        """It is float even in the hybrid form."""
        values = self.cases.values([size], -1, 1)
        if not self.integer:
            return self.graph.constant(values)
        quantization = Quantization([scale], [0])
        return self.graph.constant(stored(values, quantization, dtype), None, quantization)

    def tensor(self, shape=None, quantization=OUTPUT, dtype=np.int8):
        if not self.integer:
            return self.graph.tensor(shape)
        return self.graph.tensor(shape, dtype, quantization=quantization)

    def state(self, size, *kind):
        tensor = self.tensor([self.batch, size], *kind)
        tensor.table.isVariable = True
        return tensor

    def activation(self):
        return self.cases.choice([schema.ActivationFunctionType.TANH, self.cases.activation()])

    def add(self, inputs, options, results=1, **settings):
        options = options(**self.options, **settings)
        if not isinstance(results, list):
            results = [self.tensor() for _ in range(results)]
        self.graph.add_op(self.cases.op, inputs, results, options)
        self.graph.output(*results)
        shapes = [tensor and tensor.table.shape for tensor in inputs]
        self.cases.descriptions += [f"{self.form} {shapes} {vars(options)}"] * len(results)


def scale_of(*tensors):
    scales = [each.table.quantization.scale[0] for each in tensors if each.table.quantization]
    return float(np.prod(scales))


def bidirectional_inputs(layer, features, kinds=("none", "linked", "backward")):
    """The auxiliary input, if any, and its size if it has weights of its own."""
    kind = layer.cases.choice(kinds)
    aux = None if kind == "none" else layer.input(features)
    return layer.input(features), aux, features * (kind == "linked")


def rnn_inputs(layer, features, units):
    weights = [layer.weights([units, features]), layer.weights([units, units])]
    return [*weights, layer.vector(units, 1), layer.state(units)]


@generates("RNN", "UNIDIRECTIONAL_SEQUENCE_RNN", count=4)
def rnn(cases, form="float"):
    layer, features = Layer(cases, form), cases.channels()
    inputs = [
        layer.input(features, cases.op != "RNN"),
        *rnn_inputs(layer, features, cases.channels()),
    ]
    layer.options["fusedActivationFunction"] = layer.activation()
    if cases.op == "RNN":
        layer.add(inputs, schema.RNNOptionsT)
    else:
        layer.add(inputs, schema.SequenceRNNOptionsT, timeMajor=layer.time_major)


@generates("BIDIRECTIONAL_SEQUENCE_RNN", count=4)
def bidirectional_rnn(cases, form="float"):
    layer, features, merge = Layer(cases, form), cases.channels(), cases.flag()
    # LiteRT: its hybrid time-major kernel is far from its float one, and can crash.
    layer.time_major &= form != "hybrid"
    # LiteRT: a batch-major backward layer reads the forward layer's input.
    kinds = ["none", "linked"] + ["backward"] * layer.time_major
    x, aux, linked = bidirectional_inputs(layer, features, kinds)
    units = [cases.channels(), cases.channels()]
    forward, backward = (rnn_inputs(layer, features, size) for size in units)
    aux_weights = [layer.weights([size, linked]) if linked else None for size in units]
    layer.add(
        [x, *forward, *backward, aux, *aux_weights],
        schema.BidirectionalSequenceRNNOptionsT,
        results=2 - merge,
        fusedActivationFunction=layer.activation(),
        timeMajor=layer.time_major,
        mergeOutputs=merge,
    )


@generates("SVDF", count=4)
def svdf(cases, form="float"):
    layer, features, units = Layer(cases, form), cases.channels(), cases.channels()
    rank, memory = cases.randint(1, 3), cases.randint(1, 9)
    over_time = layer.weights([units * rank, memory], np.int16)
    # Wide enough that LiteRT's sums stay within 32 bits.
    state = layer.state(units * rank * memory, Quantization([2**-10], [0]), np.int16)
    bias = layer.vector(units, scale_of(state, over_time)) if cases.flag() else None
    relu = schema.ActivationFunctionType.RELU
    x = layer.input(features, sequence=False)
    layer.add(
        [x, layer.weights([units * rank, features]), over_time, bias, state],
        schema.SVDFOptionsT,
        rank=rank,
        fusedActivationFunction=relu if layer.integer else layer.activation(),
    )


class LstmInputs:
    """One direction's tensors, in the groups that the ops take them in."""

    def __init__(self, layer, x, norm=False, diagonal=False, aux=0, sizes=None):
        cases = layer.cases
        coupled, peephole = cases.flag(), cases.flag()
        # Few units would make a normalisation ill-conditioned.
        units = cases.channels() + 8 * norm
        # LiteRT: a projection that widens overruns a buffer.
        outputs = min(cases.channels(), units) if cases.flag() and not diagonal else None
        self.sizes = sizes or (units, outputs, coupled)
        units, outputs, coupled = self.sizes

        def gates(make, present=True):
            return [make() if present and (gate or not coupled) else None for gate in range(4)]

        weights = gates(lambda: layer.weights([units, x.table.shape[-1]]))
        if diagonal:
            recurrent = gates(lambda: layer.vector(units, 1))
        else:
            recurrent = gates(lambda: layer.weights([units, outputs or units]))
        peepholes = gates(lambda: layer.weights([units], np.int16), peephole)
        self.norms = gates(lambda: layer.vector(units, NORM.scales[0], np.int16), norm)
        biases = [
            each and layer.vector(units, NORM.scales[0] / 1024 if norm else scale_of(x, each))
            for each in weights
        ]
        hidden = Quantization([1 / 127], [1]) if outputs else OUTPUT
        projection = [layer.weights([outputs, units]) if outputs else None, None]
        if outputs and cases.flag():
            projection[1] = layer.vector(outputs, scale_of(projection[0]) * hidden.scales[0])
        self.main = [*weights, *recurrent, *peepholes[:2], peepholes[3], *biases, *projection]
        self.states = [layer.state(outputs or units), layer.state(units, CELL, np.int16)]
        self.aux_weights = gates(lambda: layer.weights([units, aux]), aux)
        self.intermediates = [layer.tensor([0], GATE, np.int16) for _ in range(4)]
        self.intermediates.append(layer.tensor([0], hidden))


def lstm_options(layer):
    cases = layer.cases
    return {
        # LiteRT: with no activation, the output is made from a stale buffer.
        "fusedActivationFunction": layer.activation() or schema.ActivationFunctionType.TANH,
        "cellClip": cases.choice([0, 0.4, 10]),
        "projClip": cases.choice([0, 0.3]),
    }


def basic_lstm(layer):
    cases, graph = layer.cases, layer.graph
    features, units = cases.channels(), cases.channels()
    shape = [4 * units, features + units]
    if layer.integer:
        activations, cell = Quantization([1 / 128], [128]), Quantization([2**-11], [0])
        x = stored(cases.values([layer.batch, features], -1, 1), activations, np.uint8)
        cases.inputs.append(x)
        x = graph.input(x.shape, np.uint8, quantization=activations)
        scale = Quantization([1 / 256], [120])
        weights = graph.constant(stored(cases.values(shape, -0.4, 0.4), scale, np.uint8), "", scale)
    else:
        activations = cell = None
        x, weights = layer.input(features, sequence=False), layer.weights(shape)
    kinds = [(activations, np.uint8), (cell, np.int16)]
    output, state = (layer.state(units, *kind) for kind in kinds)
    results = [layer.tensor(None, *kind) for kind in kinds]
    scratch = [graph.tensor(None, dtype if layer.integer else np.float32) for _, dtype in kinds]
    options = schema.LSTMOptionsT(
        fusedActivationFunction=schema.ActivationFunctionType.TANH,
        kernelType=schema.LSTMKernelType.BASIC,
    )
    bias = layer.vector(4 * units, scale_of(x, weights))
    graph.add_op("LSTM", [x, output, weights, bias, state], results + scratch, options)
    # The integer cell has steps far finer than those of the output that feeds it.
    compared = results[:1] if layer.integer else results + scratch
    graph.output(*compared)
    cases.descriptions += [f"basic {layer.form} {shape}"] * len(compared)


@generates("LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM")
def lstm(cases, form="float"):
    layer, sequence = Layer(cases, form), cases.op != "LSTM"
    if not sequence and cases.random() < 0.3 and form != "hybrid":
        return basic_lstm(layer)
    x = layer.input(cases.channels(), sequence)
    norm, diagonal = cases.flag(), sequence and not layer.integer and cases.random() < 0.2
    parts = LstmInputs(layer, x, norm, diagonal)
    inputs = [x, *parts.main, *parts.states, *(parts.norms if norm or cases.flag() else [])]
    layer.options |= lstm_options(layer)
    if sequence:
        options = schema.UnidirectionalSequenceLSTMOptionsT
        layer.add(inputs, options, timeMajor=layer.time_major, diagonalRecurrentTensors=diagonal)
    else:
        layer.add(inputs, schema.LSTMOptionsT)
    if layer.integer:
        cases.graph.table.operators[-1].intermediates = [each.index for each in parts.intermediates]


@generates("BIDIRECTIONAL_SEQUENCE_LSTM", count=4)
def bidirectional_lstm(cases, form="float"):
    layer, merge = Layer(cases, form), cases.flag()
    if merge and not layer.time_major:
        # LiteRT: it steps through the batch's states by the merged width.
        layer.batch = 1
    x, aux, linked = bidirectional_inputs(layer, cases.channels())
    forward = LstmInputs(layer, x, aux=linked)
    backward = LstmInputs(layer, x, aux=linked, sizes=forward.sizes)
    inputs = [x, *forward.main, *backward.main, *forward.states, *backward.states]
    layer.add(
        [*inputs, aux, *forward.aux_weights, *backward.aux_weights],
        schema.BidirectionalSequenceLSTMOptionsT,
        results=2 - merge,
        timeMajor=layer.time_major,
        mergeOutputs=merge,
        **lstm_options(layer),
    )
