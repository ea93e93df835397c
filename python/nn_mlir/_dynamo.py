"""The back end of `torch.compile(model, backend="nn_mlir")`, for inference.

Dynamo passes a graph its weights as arguments, and its dynamic sizes as integers. We compile the
weights in, and read the sizes off the tensors, so new weights need a new compile.
"""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from ._compile import compile
from ._runtime import ArgumentError

# Dynamo gives one graph to all modules of a class, such as a network's layers.
_KEPT_VERSIONS = 64


def _is_weight(node: Any, value: Any) -> bool:
    is_buffer = node.meta.get("tensor_dict", {}).get("_dynamo_static_input_type")
    return isinstance(value, torch.nn.Parameter) or bool(is_buffer)


def _memory_of(tensor: Any) -> memoryview:
    return memoryview(torch.empty(0, dtype=torch.uint8).set_(tensor.untyped_storage()).numpy())


def _version_of(tensor: Any) -> int:
    return 0 if tensor.is_inference() else int(tensor._version)


class _WithoutGradient(torch.autograd.Function):  # type: ignore[misc]
    """A gradient would otherwise be missing without a word."""

    @staticmethod
    def forward(context: Any, outputs: list[Any], source: Any) -> tuple[Any, ...]:
        return tuple(outputs)

    @staticmethod
    def backward(context: Any, *gradients: Any) -> None:
        raise RuntimeError("the back end nn_mlir is for inference, and computes no gradients")


class _Closed(torch.nn.Module):  # type: ignore[misc]
    """The graph as a function of its true inputs alone."""

    def __init__(self, owner: "_Graph", arguments: Sequence[Any]) -> None:
        super().__init__()
        self._owner, self._arguments = owner, list(arguments)
        for index in owner.weights:
            self.register_buffer(f"weight{index}", arguments[index].detach())

    def forward(self, *inputs: Any) -> Any:
        owner, arguments = self._owner, list(self._arguments)
        for index in owner.weights:
            arguments[index] = getattr(self, f"weight{index}")
        for index, tensor in zip(owner.inputs, inputs, strict=True):
            arguments[index] = tensor
        for index, (tensor, axis) in owner.sizes.items():
            arguments[index] = arguments[tensor].shape[axis]
        outputs = owner.graph(*arguments)
        return tuple(
            each if isinstance(each, torch.Tensor) else torch.tensor(each) for each in outputs
        )


class _Version:
    """The graph, compiled with one set of weights."""

    def __init__(self, owner: "_Graph", arguments: Sequence[Any]) -> None:
        # They keep their memory, so no other tensor takes an address that is in our key.
        self._memories = [_memory_of(arguments[index]) for index in owner.weights]
        # A write through `.data` leaves a tensor's version as it was.
        self._copies = [] if owner.is_frozen else [bytearray(each) for each in self._memories]
        inputs = tuple(arguments[index].detach().contiguous().clone() for index in owner.inputs)
        shapes = tuple(dict.fromkeys(axes, torch.export.Dim.AUTO) for axes in owner.dynamic_axes)
        self.model = compile(
            _Closed(owner, arguments),
            inputs,
            dynamic_shapes=(shapes,) if any(shapes) else None,
            **owner.options,
        )

    def is_stale(self) -> bool:
        return any(map(bytearray.__ne__, self._copies, self._memories))


class _Graph:
    def __init__(self, graph: Any, examples: Sequence[Any], options: Mapping[str, Any]) -> None:
        self.graph, self.options = graph.forward, dict(options)
        self.is_frozen = self.options.pop("frozen", False)
        self.weights: list[int] = []
        self.inputs: list[int] = []
        self.dynamic_axes: list[list[int]] = []
        numbers: dict[int, str] = {}
        axes: dict[str, tuple[int, int]] = {}
        nodes = graph.graph.find_nodes(op="placeholder")
        for index, (node, example) in enumerate(zip(nodes, examples, strict=True)):
            traced = node.meta["example_value"]
            if not isinstance(example, torch.Tensor):
                numbers[index] = str(traced)
            elif example.device.type != "cpu":
                raise ArgumentError(f"nn_mlir takes tensors on the CPU, not on {example.device}")
            elif _is_weight(node, example):
                self.weights.append(index)
            else:
                dynamic = [a for a, size in enumerate(traced.shape) if not isinstance(size, int)]
                axes |= {str(traced.shape[axis]): (index, axis) for axis in dynamic}
                self.inputs.append(index)
                self.dynamic_axes.append(dynamic)
        self.sizes = {index: axes[name] for index, name in numbers.items() if name in axes}
        self._constants = [index for index in numbers if index not in self.sizes]
        self._versions: dict[object, _Version] = {}
        self._are_tensors: list[bool] | None = None
        self._stays_in_torch = False

    def _examine(self, arguments: Sequence[Any]) -> None:
        """Runs it in PyTorch on copies, to see what it gives and whether it writes to them."""
        with torch.inference_mode(False), torch.no_grad(), torch.random.fork_rng([]):
            copies = [each.clone() if torch.is_tensor(each) else each for each in arguments]
            tensors = list(filter(torch.is_tensor, copies))
            before = list(map(_version_of, tensors))
            self._are_tensors = list(map(torch.is_tensor, self.graph(*copies)))
        if list(map(_version_of, tensors)) != before:
            warnings.warn(
                "a graph writes to its inputs or buffers, so it stays in PyTorch; "
                "if the model is in training mode, call model.eval()",
                stacklevel=2,
            )
            self._stays_in_torch = True
        self._stays_in_torch |= not (self.inputs and any(self._are_tensors))

    def _find_version(self, arguments: Sequence[Any]) -> _Version:
        weights = [arguments[index] for index in self.weights]
        key = (
            *[(each.data_ptr(), _version_of(each)) for each in weights],
            *[arguments[index] for index in self._constants],
        )
        version = self._versions.pop(key, None)
        if version is None or version.is_stale():
            with torch.inference_mode(False), torch.no_grad():
                version = _Version(self, arguments)
        self._versions[key] = version
        if len(self._versions) > _KEPT_VERSIONS:
            del self._versions[next(iter(self._versions))]
        return version

    def __call__(self, *arguments: Any) -> Any:
        if self._are_tensors is None:
            self._examine(arguments)
        if self._stays_in_torch:
            return self.graph(*arguments)
        arrays = self._find_version(arguments).model.run(*[arguments[i] for i in self.inputs])
        outputs = [torch.from_numpy(array) for array in arrays]
        if torch.is_grad_enabled():
            source = next((a for a in arguments if getattr(a, "requires_grad", False)), None)
            if source is not None:
                outputs = _WithoutGradient.apply(outputs, source)
        return tuple(
            output if is_tensor else output.item()
            for output, is_tensor in zip(outputs, self._are_tensors or (), strict=True)
        )


def backend(graph: Any, examples: Sequence[Any], options: Mapping[str, Any] | None = None) -> Any:
    """`options` are keywords of `nn_mlir.compile`, and `frozen`."""
    return _Graph(graph, examples, options or {}).__call__
