"""Turns an op's float cases into quantised ones, by the rules that converters follow."""

import copy
from dataclasses import dataclass

import numpy as np

from support import litert
from support.tflite_writer import schema

# The position of the input among the operands, and the axis of the weights' output channels.
PRODUCTS = {
    "CONV_2D": (0, 0),
    "DEPTHWISE_CONV_2D": (0, 3),
    "FULLY_CONNECTED": (0, 0),
    "TRANSPOSE_CONV": (2, 0),
    "BATCH_MATMUL": (0, None),
}

# Their kernels take each operand's scale into account. All others need one scale throughout.
RESCALING = {
    *PRODUCTS,
    *[
        "ABS",
        "ADD",
        "DIV",
        "ELU",
        "EXP",
        "GELU",
        "HARD_SWISH",
        "LEAKY_RELU",
        "LOG",
        "MEAN",
        "MUL",
        "PRELU",
        "RELU",
        "RELU6",
    ],
    *[
        "RELU_0_TO_1",
        "RELU_N1_TO_1",
        "REDUCE_PROD",
        "RSQRT",
        "SQRT",
        "SQUARED_DIFFERENCE",
        "SUB",
        "SUM",
    ],
}

# The range that the kernel demands of its result, whose top is one step past the last number.
FIXED_RANGES = {
    "SOFTMAX": (0, 1),
    "LOGISTIC": (0, 1),
    "TANH": (-1, 1),
    "L2_NORMALIZATION": (-1, 1),
    "LOG_SOFTMAX": (-255 / 16, 1 / 16),
}


@dataclass(frozen=True)
class Scheme:
    activations: type
    weight_bits: int = 8


SCHEMES = {
    "int8": Scheme(np.int8),
    "uint8": Scheme(np.uint8),
    "int16": Scheme(np.int16),
    "int4": Scheme(np.int8, weight_bits=4),
    "hybrid": Scheme(np.float32),
    "hybrid4": Scheme(np.float32, weight_bits=4),
}


@dataclass(frozen=True)
class Encoding:
    dtype: type
    scale: np.ndarray
    zero_point: int = 0
    axis: int = 0
    bits: int | None = None

    @staticmethod
    def covering(dtype, *arrays):
        low = min(float(np.min(array, initial=0)) for array in arrays)
        high = max(float(np.max(array, initial=0.25)) for array in arrays)
        if dtype is np.int16:
            return Encoding(dtype, np.float32([max(-low, high) / 32767]))
        return Encoding.spanning(dtype, low, high, 255)

    @staticmethod
    def spanning(dtype, low, high, steps):
        scale = (high - low) / steps
        return Encoding(dtype, np.float32([scale]), np.iinfo(dtype).min + round(-low / scale))

    def _scales(self, rank):
        return self.scale.reshape([-1 if axis == self.axis else 1 for axis in range(rank)])

    def encode(self, values):
        limits = np.iinfo(self.dtype)
        steps = np.rint(values / self._scales(values.ndim).astype(np.float64)) + self.zero_point
        return np.asarray(np.clip(steps, limits.min, limits.max)).astype(self.dtype)

    def decode(self, stored):
        real = (stored.astype(np.float64) - self.zero_point) * self._scales(stored.ndim)
        return np.asarray(real).astype(np.float32)

    def to_bytes(self, stored):
        if self.bits != 4:
            return stored.tobytes()
        nibbles = np.append(stored.ravel(), [0] * (stored.size % 2)).astype(np.uint8) & 15
        return (nibbles[::2] | nibbles[1::2] << 4).tobytes()

    def describe(self, tensor):
        name = "INT4" if self.bits == 4 else np.dtype(self.dtype).name.upper()
        tensor.type = getattr(schema.TensorType, name)
        tensor.quantization = schema.QuantizationParametersT(
            scale=self.scale.tolist(),
            zeroPoint=[self.zero_point] * self.scale.size,
            quantizedDimension=self.axis,
        )


class QuantizedCases:
    """The cases in a scheme at `path`, and at `float_path` with the same numbers as float32."""

    def __init__(self, cases, scheme):
        self.cases, self.scheme = cases, SCHEMES[scheme]
        graph = cases.graph.table
        self.values = dict(zip(graph.inputs, cases.inputs, strict=True))
        results = litert.expected_outputs(cases.path, cases.inputs)
        self.values.update(zip(graph.outputs, results, strict=True))
        for index, tensor in enumerate(graph.tensors):
            if tensor.buffer and tensor.type == schema.TensorType.FLOAT32:
                data = cases.model.table.buffers[tensor.buffer].data
                self.values[index] = np.frombuffer(data, np.float32).reshape(tensor.shape)

        self.encodings = {}
        for op in graph.operators:
            (self._choose_for_product if cases.op in PRODUCTS else self._choose)(op)
        self.output_encodings = [self.encodings.get(index) for index in graph.outputs]
        self.path, self.inputs = self._write("quantized.tflite", stores_integers=True)
        self.float_path, self.float_inputs = self._write("rounded.tflite", stores_integers=False)

    def _is_real(self, index):
        return index in self.values and self.values[index].dtype == np.float32

    def _cover(self, *indices):
        encoding = Encoding.covering(self.scheme.activations, *map(self.values.get, indices))
        self.encodings.update(dict.fromkeys(indices, encoding))

    def _choose(self, op):
        tensors = list(filter(self._is_real, [*op.inputs, *op.outputs]))
        if not tensors:
            return
        if self.cases.op not in RESCALING | FIXED_RANGES.keys():
            self._cover(*tensors)
            return
        for index in tensors:
            self._cover(index)
        if self.cases.op in FIXED_RANGES:
            dtype = self.scheme.activations
            self.encodings[op.outputs[0]] = (
                Encoding(dtype, np.float32([2**-15]))
                if dtype is np.int16
                else Encoding.spanning(dtype, *FIXED_RANGES[self.cases.op], 256)
            )

    def _choose_for_product(self, op):
        position, axis = PRODUCTS[self.cases.op]
        source, weights = op.inputs[position], op.inputs[1]
        bias = op.inputs[-1] if op.inputs[-1] not in (source, weights, -1) else None
        activations = self.scheme.activations
        is_constant = self.cases.graph.table.tensors[weights].buffer != 0
        if activations is np.float32:
            # LiteRT takes the wrong rows' scales where only some batch axes broadcast, or where
            # there are several. It is then far from its own float kernel.
            batches = [self.values[index].shape[:-2] for index in (source, weights)]
            is_plain = batches[1] in ((), batches[0]) and len(batches[0]) <= 1
            if is_constant and (axis is not None or is_plain):
                self._choose_for_weights(weights, axis)
            if hasattr(op.builtinOptions, "asymmetricQuantizeInputs"):
                op.builtinOptions.asymmetricQuantizeInputs = self.cases.flag()
            return

        self._cover(source)
        self._cover(op.outputs[0])
        if activations is np.uint8 or axis is None:
            self._cover(weights)
        else:
            self._choose_for_weights(weights, axis if is_constant else None)
        if bias is not None:
            scale = self.encodings[source].scale * self.encodings[weights].scale
            self.encodings[bias] = Encoding(
                np.int64 if activations is np.int16 else np.int32, scale
            )

    def _choose_for_weights(self, index, axis):
        values = np.abs(self.values[index])
        is_constant = self.cases.graph.table.tensors[index].buffer != 0
        bits = self.scheme.weight_bits if is_constant else 8
        # LiteRT has dynamic-range convolutions with one scale only in their plainest form.
        needs_channels = self.scheme.activations is np.float32 and "CONV" in self.cases.op
        if axis is not None and (needs_channels or self.cases.flag()):
            peaks = np.moveaxis(values, axis, 0).reshape(values.shape[axis], -1).max(axis=1)
        else:
            peaks, axis = np.float32([values.max()]), 0
        self.encodings[index] = Encoding(np.int8, peaks / (2 ** (bits - 1) - 1), 0, axis, bits)

    def _write(self, name, stores_integers):
        model = copy.deepcopy(self.cases.model)
        graph = model.table.subgraphs[0]
        values = dict(self.values)
        for index, encoding in self.encodings.items():
            stored = encoding.encode(values[index])
            values[index] = stored if stores_integers else encoding.decode(stored)
            tensor = graph.tensors[index]
            if stores_integers:
                encoding.describe(tensor)
            if tensor.buffer:
                data = encoding.to_bytes(stored) if stores_integers else values[index].tobytes()
                model.table.buffers[tensor.buffer].data = data
        path = model.save(self.cases.path.with_name(name))
        return path, [values[index] for index in graph.inputs]
