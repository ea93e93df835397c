"""Runs .tflite files in LiteRT, the source of expected values and the benchmark's peer."""

import enum
from collections.abc import Sequence
from pathlib import Path

from ai_edge_litert.interpreter import Interpreter, OpResolverType

from support import Array


class Kernels(enum.Enum):
    REFERENCE = OpResolverType.BUILTIN_REF
    OPTIMISED = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    XNNPACK = OpResolverType.BUILTIN


class Session:
    """A loaded model. Its state carries over from run to run."""

    def __init__(self, model: Path, kernels: Kernels = Kernels.REFERENCE, threads: int = 1) -> None:
        self.interpreter = Interpreter(
            model_path=str(model), experimental_op_resolver_type=kernels.value, num_threads=threads
        )
        self.interpreter.allocate_tensors()

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        """Inputs of new shapes resize the model."""
        interpreter = self.interpreter
        ports = list(zip(interpreter.get_input_details(), inputs, strict=True))
        if any(tuple(details["shape"]) != values.shape for details, values in ports):
            for details, values in ports:
                interpreter.resize_tensor_input(details["index"], values.shape)
            interpreter.allocate_tensors()
        for details, values in ports:
            interpreter.set_tensor(details["index"], values)
        interpreter.invoke()
        return [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]


def expected_outputs(model: Path, inputs: Sequence[Array]) -> list[Array]:
    """The outputs of the plainest kernels that take the model."""
    refusals = []
    for kernels in Kernels:
        try:
            return Session(model, kernels).run(inputs)
        except (RuntimeError, ValueError) as refusal:
            refusals.append(refusal)
    raise ExceptionGroup(f"LiteRT cannot run {model}", refusals)
