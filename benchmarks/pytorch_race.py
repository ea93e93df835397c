"""Times ResNet-50 at batch 1 in float32 on an NVIDIA GPU, beside PyTorch with cuDNN.

Both sides start from an image in the host's memory, and end with the result there. It needs a
Python that has PyTorch, onnx and onnxruntime.
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import entries
import onnx
import torch
from onnx import helper, numpy_helper
from torch.nn import functional

from support import REPOSITORY, Array, tools

RUNS, ROUNDS = 300, 5
OPS: dict[str, Callable[..., Any]] = {
    "Conv": lambda x, w, b, strides, pads: functional.conv2d(x, w, b, strides, pads[:2]),
    "MaxPool": lambda x, kernel_shape, strides, pads: functional.max_pool2d(
        x, kernel_shape, strides, pads[:2]
    ),
    "Relu": torch.relu_,
    "Add": lambda x, y: x.add_(y),
    "GlobalAveragePool": lambda x: x.mean((2, 3)),
    "Flatten": lambda x: x,
    "Gemm": lambda x, w, b, **_: functional.linear(x, w, b),
}


def load_in_torch(path: Path) -> Callable[[Any], Any]:
    graph = onnx.load(path).graph
    values = {w.name: torch.tensor(numpy_helper.to_array(w)).cuda() for w in graph.initializer}
    calls = [
        (
            OPS[node.op_type],
            list(node.input),
            {each.name: helper.get_attribute_value(each) for each in node.attribute},
            node.output[0],
        )
        for node in graph.node
    ]

    def forward(image: Any) -> Any:
        values["image"] = image
        for op, inputs, attributes, output in calls:
            values[output] = op(*(values[name] for name in inputs), **attributes)
        return values[output]

    return forward


def as_cuda_graph(forward: Callable[[Any], Any], image: Any) -> Callable[[], Array]:
    resident, graph = image.cuda(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = forward(resident)

    def replay() -> Any:
        resident.copy_(image)
        graph.replay()
        return result.cpu().numpy()

    return replay


def time_ms(run: Callable[[], Array]) -> float:
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        run()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times)


def main(folder: Path) -> None:
    entry = entries.load("resnet50", folder)
    devices = REPOSITORY / "examples/devices/cuda.json"
    library = tools.compile_model(entry.path, folder / "m.so", "--cpu=native", "--devices", devices)

    def time_ours() -> float:
        run = tools.run_model(library, entry.inputs, "--no-fallback", "--repeat", RUNS)
        entry.check(run.outputs)
        return float(run.report["latency_ms"]["median"])

    torch.backends.cudnn.benchmark = True
    torch.set_grad_enabled(False)
    forward, image = load_in_torch(entry.path), torch.from_numpy(entry.inputs[0])

    def eager() -> Any:
        return forward(image.cuda()).cpu().numpy()

    print(f"{torch.cuda.get_device_name()}; PyTorch {torch.__version__}")
    print("| PyTorch | nn-mlir, ms | PyTorch, ms | Speed |\n|---|--:|--:|--:|")
    for precision in "float32", "TF32":
        torch.backends.cudnn.allow_tf32 = precision == "TF32"
        result = eager()
        if precision == "float32":
            entry.check([result])
        for mode, run in ("eager", eager), ("CUDA graph", as_cuda_graph(forward, image)):
            rounds = [(time_ours(), time_ms(run)) for _ in range(ROUNDS)]
            ours, peer = (statistics.median(side) for side in zip(*rounds, strict=True))
            print(f"| {precision}, {mode} | {ours:.2f} | {peer:.2f} | {peer / ours:.2f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
