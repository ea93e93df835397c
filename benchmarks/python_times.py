"""Times a compile that Python finds in its cache, and the call of a trivial model."""

import os
import tempfile
import timeit
from pathlib import Path

import networks
import numpy as np
import onnx

import nn_mlir


def main(folder: Path) -> None:
    os.environ["NN_MODEL_CACHE"] = str(folder / "cache")
    networks.write_resnet50(path := folder / "resnet50.onnx")
    first, *cached = timeit.repeat(lambda: nn_mlir.compile(path), number=1, repeat=8)
    print(f"ResNet-50 compiles in {first:.1f} s, and from the cache in {min(cached):.3f} s")

    header = '<ir_version: 10, opset_import: ["" : 18]>'
    text = "g (float[64] x) => (float[64] y) { y = Neg(x) }"
    onnx.save(onnx.parser.parse_model(header + text), path := folder / "negate.onnx")
    model, x = nn_mlir.compile(path), np.zeros(64, np.float32)
    best = min(timeit.repeat(lambda: model.run(x), number=100, repeat=500)) / 100
    print(f"A whole call takes {best * 1e6:.2f} us")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
