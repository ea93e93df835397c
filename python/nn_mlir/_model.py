"""A loaded model."""

import contextlib
import math
import os
import tempfile
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Unpack

from ._options import RunOptions, StrPath, check_options, configure
from ._runtime import ArgumentError, Call, Compilation, Error, Execution
from ._tensors import Array, TensorInfo, describe, match_inputs, match_outputs, order_inputs

Fallback = Literal["none", "step", "model"]
_FALLBACKS: tuple[Fallback, ...] = ("none", "step", "model")


class FallbackWarning(RuntimeWarning):
    """A device failed or was absent, and the outputs were computed without it."""


@dataclass(frozen=True)
class Step:
    device: str
    ops: tuple[str, ...]


@dataclass(frozen=True)
class StepReport(Step):
    ran_on: str  # empty if the step was not reached, or did not complete
    cause: str  # empty if it went as planned


@dataclass(frozen=True)
class Report:
    fallback: Fallback
    steps: tuple[StepReport, ...]  # of the plan that ran
    plan: int = 0  # the first is the one for all devices
    cause: str = ""  # what kept the run from a better plan


@dataclass(frozen=True)
class _Entry:
    index: int
    key: bytes
    inputs: tuple[TensorInfo, ...]
    outputs: tuple[TensorInfo, ...]
    plan: tuple[Step, ...]


class _Runner:
    """An execution, and a call for each entry that it has run."""

    def __init__(self, compilation: Compilation, options: RunOptions) -> None:
        self.execution = Execution(compilation)
        if "loop_timeout" in options:
            self.execution.set_loop_timeout(round(options["loop_timeout"] * 1e9))
        self.lock = threading.Lock()
        self.last_entry: _Entry | None = None
        self._compilation = compilation
        self._calls: dict[int, Call] = {}

    def choose(self, entry: _Entry) -> None:
        if entry.index not in self._calls:
            self._calls[entry.index] = Call(self.execution, self._compilation, entry.index)
        self.execution.set_entry(entry.key)
        self.call, self.last_entry = self._calls[entry.index], entry


_shared_runners: weakref.WeakSet[_Runner] = weakref.WeakSet()
_held_for_fork = threading.local()


def _pause_shared_runners() -> None:
    """A fork waits for their runs, so that the child finds them free and their state whole."""
    _held_for_fork.locks = locks = contextlib.ExitStack()
    for runner in sorted(_shared_runners.copy(), key=id):
        locks.enter_context(runner.lock)


def _resume_shared_runners() -> None:
    _held_for_fork.locks.close()


os.register_at_fork(
    before=_pause_shared_runners,
    after_in_parent=_resume_shared_runners,
    after_in_child=_resume_shared_runners,
)


class Model:
    """What `load` and `compile` give. Threads may share it, and it can be pickled."""

    def __init__(self, path: StrPath, **options: Unpack[RunOptions]) -> None:
        check_options(options)
        self._options = options
        self._name = Path(path).resolve(strict=True).name
        self._compilation = compilation = Compilation(os.fsencode(path))
        configure(compilation, options)
        compilation.finish()
        self._entries = {
            key.decode(errors="replace"): _Entry(
                index,
                key,
                tuple(map(describe, inputs)),
                tuple(map(describe, outputs)),
                tuple(Step(device, tuple(ops)) for device, ops in steps),
            )
            for index, (key, inputs, outputs, steps) in enumerate(compilation.entries())
        }
        self._choose(next(iter(self._entries)))
        self._has_warned = False
        self._start()

    def _choose(self, name: str) -> None:
        self._entry = entry = self._entries[name]
        self.entry = name
        self._input_names = tuple(port.name for port in entry.inputs)
        self.inputs, self.outputs, self.plan = entry.inputs, entry.outputs, entry.plan

    def _start(self) -> None:
        # State is the model's own, so then all threads take turns at one runner.
        self._shared_runner = self._make_runner() if self._compilation.has_state() else None
        if self._shared_runner:
            _shared_runners.add(self._shared_runner)
        self._thread = threading.local()

    def _clone(self) -> "Model":
        other = object.__new__(Model)
        vars(other).update(vars(self))
        return other

    @property
    def entries(self) -> tuple[str, ...]:
        """The names of its functions. `run` runs `entry`, which is at first the first."""
        return tuple(self._entries)

    def __getitem__(self, entry: str) -> "Model":
        """The same model, with the same state, for running another entry."""
        if entry not in self._entries:
            raise ArgumentError(f"there is no entry {entry!r}; the model has {list(self._entries)}")
        other = self._clone()
        other._choose(entry)
        return other

    def run(self, /, *arrays: Any, **named: Any) -> list[Array]:
        """Takes the inputs in order or by name, and returns new arrays."""
        if named:
            are_in_order = not arrays and tuple(named) == self._input_names
            arrays = (
                tuple(named.values()) if are_in_order else order_inputs(self.inputs, arrays, named)
            )
        runner = self._runner()
        with runner.lock:
            if runner.last_entry is not self._entry:
                runner.choose(self._entry)
            outputs = runner.call.run(arrays, False)
            if outputs is None:
                outputs = runner.call.run(match_inputs(self.inputs, arrays, {}), True)
                assert outputs is not None
            if not self._has_warned and runner.execution.fallback():
                self._warn(runner)
        return outputs

    def run_into(self, outputs: Sequence[Any], /, *arrays: Any, **named: Any) -> list[Array]:
        """As `run`, but it writes to the caller's arrays, and returns views of them.

        An output of dynamic shape fills the start of its array, which may have any shape.
        """
        inputs = match_inputs(self.inputs, arrays, named)
        places = match_outputs(self.outputs, outputs)
        runner = self._runner()
        with runner.lock:
            runner.choose(self._entry)
            shapes = runner.call.run_into(inputs, places)
            if not self._has_warned and runner.execution.fallback():
                self._warn(runner)
        return [
            place.reshape(-1)[: math.prod(shape)].reshape(shape)
            for place, shape in zip(places, shapes, strict=True)
        ]

    @property
    def report(self) -> Report | None:
        """Where the steps of this thread's last run took place, even if it failed."""
        runner = self._runner()
        with runner.lock:
            return self._read_report(runner) if runner.last_entry is self._entry else None

    def reset_state(self) -> None:
        """Returns the model's state, such as an LSTM's, to its initial value."""
        with self._lock() as execution:
            execution.reset_state()

    @property
    def state_length(self) -> int:
        """Of the longest state that grows, such as a key-value cache."""
        with self._lock() as execution:
            return execution.state_length()

    def truncate_state(self, length: int) -> None:
        """Cuts each state that grows back to `length`."""
        with self._lock() as execution:
            execution.truncate_state(length)

    def save_state(self) -> bytes:
        with self._lock() as execution:
            return execution.save_state()

    def restore_state(self, saved: bytes) -> None:
        with self._lock() as execution:
            execution.restore_state(bytes(saved))

    def fork(self) -> "Model":
        """A model with the same code and weights, and a copy of the state for its own."""
        other = self._clone()
        other._start()
        with self._lock() as source, other._lock() as execution:
            execution.copy_state(source)
        return other

    def __reduce__(self) -> tuple[Callable[..., "Model"], tuple[Any, ...]]:
        library, weights_name, weights = self._compilation.files()
        files = {self._name: library}
        if weights_name:
            files[os.fsdecode(weights_name)] = weights
        return _restore, (files, self._options, self.entry)

    def __repr__(self) -> str:
        inputs, outputs = ([port.name for port in ports] for ports in (self.inputs, self.outputs))
        return f"<nn_mlir.Model {inputs} -> {outputs}>"

    def _make_runner(self) -> _Runner:
        return _Runner(self._compilation, self._options)

    def _runner(self) -> _Runner:
        runner: _Runner | None = self._shared_runner or getattr(self._thread, "runner", None)
        if runner is None:
            runner = self._thread.runner = self._make_runner()
        return runner

    @contextlib.contextmanager
    def _lock(self) -> Iterator[Execution]:
        runner = self._runner()
        with runner.lock:
            yield runner.execution

    def _read_report(self, runner: _Runner) -> Report:
        return Report(
            _FALLBACKS[runner.execution.fallback()],
            tuple(StepReport(*step) for step in runner.execution.steps()),
            *runner.execution.plan(),
        )

    def _warn(self, runner: _Runner) -> None:
        self._has_warned = True
        report = self._read_report(runner)
        failed = (step for step in report.steps if step.cause not in ("", report.cause))
        causes = dict.fromkeys([report.cause, *(f"{s.device}: {s.cause}" for s in failed)])
        message = (
            f"fell back ({'; '.join(filter(None, causes))}); later runs tell only Model.report"
        )
        warnings.warn(message, FallbackWarning, stacklevel=3)


def load(path: StrPath, **options: Unpack[RunOptions]) -> Model:
    """Opens a shared library that `compile` or nn-compile wrote."""
    if Path(path).suffix.lower() in (".onnx", ".tflite", ".mlir", ".pt2"):
        raise Error(f"'{path}' is not compiled yet: give it to nn_mlir.compile")
    return Model(path, **options)


def _restore(files: dict[str, bytes], options: RunOptions, entry: str | None = None) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        model = Model(Path(folder, next(iter(files))), **options)
    return model if entry is None else model[entry]
