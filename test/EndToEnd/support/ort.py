"""Runs .onnx files in ONNX Runtime, a source of expected values and the benchmark's peer."""

from collections.abc import Sequence
from pathlib import Path

import onnxruntime

from support import Array

HAS_VNNI = "_vnni" in Path("/proc/cpuinfo").read_text()


class Session:
    def __init__(self, model: Path, optimised: bool = False, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        if not optimised:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # Otherwise its 8-bit products saturate on CPUs without VNNI. It needs the optimiser.
        if not HAS_VNNI:
            options.add_session_config_entry("session.x64quantprecision", "1")
        self.session = onnxruntime.InferenceSession(model, options)
        self.names = [port.name for port in self.session.get_inputs()]

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        return list(self.session.run(None, dict(zip(self.names, inputs, strict=True))))
