"""Android's conformance cases, and the ways to run one. Their README has the format."""

import copy
import gzip
import json
import mmap
import os
import re

import numpy as np

from support import goldens, nnapi

FOLDER = goldens.TEST_DATA / "conformance/nnapi"
HALF_TOLERANCE = 5 * 2.0**-10
# A short one is enough to end the loops that never would.
LOOP_TIMEOUT_NS = 50_000_000


def list_specs():
    return sorted(f"{path.parent.name}/{path.name.split('.')[0]}" for path in FOLDER.glob("*/*.gz"))


def load(spec, names=None):
    """Its cases, or those of these names."""
    with gzip.open(FOLDER / f"{spec}.jsonl.gz", "rt") as lines:
        return [
            Case(json.loads(line))
            for line in lines
            if names is None or re.search(r'"name": ?"(\w+)"', line)[1] in names
        ]


class Case:
    def __init__(self, description):
        self.description = description
        self.name = description["name"]
        self.main = description["main"]
        self.graphs = [self.main, *description["referenced"]]
        self.must_fail = description["expect_failure"]
        self.inputs, self.outputs = (
            [self.main["operands"][index] for index in self.main[side]]
            for side in ("inputs", "outputs")
        )

    def operation_types(self):
        return {each["type"] for graph in self.graphs for each in graph["operations"]}

    def model(self, library, hides_output_shapes=False):
        main = copy.copy(self.main)
        if hides_output_shapes:
            main["operands"] = [
                each | {"dimensions": [0] * len(each["dimensions"])}
                if each["lifetime"] == "SUBGRAPH_OUTPUT"
                else each
                for each in main["operands"]
            ]
        return library.model(main, self.description["referenced"])

    def buffers(self):
        """Inputs, of which None is omitted, and outputs that hold no right answer yet."""
        inputs = [nnapi.values_of(each) if each["data"] else None for each in self.inputs]
        sizes = [max(nnapi.values_of(each).nbytes, 1) for each in self.outputs]
        return inputs, [np.full(size, 0x55, np.uint8) for size in sizes]

    def execution(self, compilation):
        execution = compilation.library.create("Execution_create", compilation)
        if self.must_fail:
            execution.call("setLoopTimeout", LOOP_TIMEOUT_NS)
        return execution

    def check(self, execution, buffers):
        for index, (operand, buffer) in enumerate(zip(self.outputs, buffers, strict=True)):
            if operand.get("ignored"):
                continue
            assert nnapi.output_shape(execution, index) == operand["dimensions"]
            expected = nnapi.values_of(operand)
            actual = buffer[: expected.nbytes].view(expected.dtype)
            if "multinomial_tolerance" in self.description:
                self.check_samples(actual)
            else:
                assert not np.isnan(actual).any()
                goldens.assert_close(actual, expected, *self.tolerances(operand), f"output {index}")

    def tolerances(self, output):
        if "QUANT" in output["type"]:
            return 1, 0
        if "FLOAT" not in output["type"]:
            return 0, 0
        types = {each["type"] for graph in self.graphs for each in graph["operands"]}
        if self.description["relaxed"] or types & {"TENSOR_FLOAT16"} or "16" in output["type"]:
            return HALF_TOLERANCE, HALF_TOLERANCE
        return 1e-5, 5 * 2.0**-23

    def check_samples(self, samples):
        weights = np.exp(nnapi.values_of(self.inputs[0]).astype(np.float64))
        shares = np.bincount(samples, minlength=weights.size) / samples.size
        tolerance = self.description["multinomial_tolerance"]
        np.testing.assert_allclose(shares, weights / weights.sum(), 0, tolerance)

    def run(self, compilation, compute=lambda execution: execution.call("compute")):
        inputs, outputs = self.buffers()
        execution = nnapi.bind(self.execution(compilation), inputs, outputs)
        compute(execution)
        if not self.must_fail:
            self.check(execution, outputs)
        return execution

    def run_twice(self, compilation):
        """With one execution, whose arguments lie in padded parts of one file."""
        library = compilation.library
        inputs, outputs = self.buffers()
        arrays = [*inputs, *outputs]
        lengths = [0 if each is None else each.nbytes // 64 * 64 + 64 for each in arrays]
        with open(os.memfd_create("arguments"), "wb") as file:
            file.truncate(sum(lengths))
            pages = np.frombuffer(mmap.mmap(file.fileno(), 0), np.uint8)
            protection = mmap.PROT_READ | mmap.PROT_WRITE
            memory = library.create("Memory_createFromFd", pages.size, protection, file.fileno(), 0)
        execution = self.execution(compilation)
        execution.call("setReusable", True)
        execution.call("enableInputAndOutputPadding", True)
        parts = np.split(pages, np.cumsum(lengths)[:-1])
        for position, (array, length) in enumerate(zip(arrays, lengths, strict=True)):
            is_input = position < len(inputs)
            setter, index = (
                ("setInput", position) if is_input else ("setOutput", position - len(inputs))
            )
            if array is None:
                execution.call(setter, index, None, None, 0)
            else:
                offset = sum(lengths[:position])
                execution.call(f"{setter}FromMemory", index, None, memory, offset, length)
        for _ in range(2):
            for part, array in zip(parts, arrays, strict=True):
                if array is not None:
                    part[: array.nbytes] = array.view(np.uint8)
            execution.call("compute")
            self.check(execution, parts[len(inputs) :])

    def run_in_every_way(self, library, cache):
        """All with the code of one compilation."""
        model = self.model(library)
        compilation = library.compilation(model, cache=cache)
        self.run(compilation)
        if self.must_fail:
            return
        with library.counting("compiled", 0):
            self.run(compilation, compute_asynchronously)
            burst = library.create("Burst_create", compilation)
            self.run(compilation, lambda execution: execution.call("burstCompute", burst))
            self.run_twice(compilation)
            with library.counting("cache hits", 1):
                self.run(library.compilation(model, cache=cache))

    def run_with_unknown_shapes(self, library):
        """As a caller would: first with no room, and then with what that asks for."""
        compilation = library.compilation(self.model(library, hides_output_shapes=True))
        inputs, outputs = self.buffers()
        if all(each["dimensions"] for each in self.outputs) and outputs[0].size > 1:
            short = [outputs[0][:-1], *outputs[1:]]
            execution = nnapi.bind(self.execution(compilation), inputs, short)
            assert execution.result("compute") == "OUTPUT_INSUFFICIENT_SIZE"
            assert nnapi.output_shape(execution, 0) == self.outputs[0]["dimensions"]
        self.run(compilation)

    def as_signed(self):
        """The same case on int8, as Android makes it. None unless it is one for that."""
        unsigned = "TENSOR_QUANT8_ASYMM"
        raw = {"CAST", "HASHTABLE_LOOKUP", "LSH_PROJECTION", "PAD_V2", "QUANTIZED_16BIT_LSTM"}
        if len(self.main["operations"]) > 1 or len(self.graphs) > 1 or self.operation_types() & raw:
            return None
        description = copy.deepcopy(self.description)
        changed = [each for each in description["main"]["operands"] if each["type"] == unsigned]
        for operand in changed:
            operand["type"] += "_SIGNED"
            operand["zero_point"] -= 128
            operand["data"] = [value - 128 for value in operand.get("data", [])]
        return Case(description) if changed else None


def compute_asynchronously(execution):
    execution.library.create("Execution_startCompute", execution, group="Event").call("wait")
