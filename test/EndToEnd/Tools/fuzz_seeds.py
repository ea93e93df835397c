"""Writes the first corpora for scripts/fuzz.sh, into the folder that is named."""

import sys
from pathlib import Path

import numpy as np
import onnx

from ONNX.onnx_node_cases import all_models
from TFLite.op_cases import GENERATORS, write_cases

MOST_BYTES = 16_000


def with_constant_inputs(model, folder, first):
    """Constants reach the decoders and the folds, which inputs do not."""
    for index, port in reversed(list(enumerate(model.graph.input))[first:]):
        if port.type.HasField("tensor_type"):
            tensor = onnx.load_tensor(folder / f"input_{index}.pb")
            tensor.name = port.name
            model.graph.initializer.append(tensor)
            del model.graph.input[index]
    return model


def main(root):
    for name in "onnx", "tflite", "npy":
        (root / name).mkdir(parents=True)
    for index, path in enumerate(all_models()):
        model = with_constant_inputs(onnx.load(path), path.parent, index % 3)
        onnx.save(model, root / "onnx" / path.parent.name)
    for op in GENERATORS:
        write_cases(op, 0, root / "tflite" / op)
    for index, dtype in enumerate(["?", "u1", ">i2", "<f4", ">c16"]):
        np.save(root / f"npy/{index}", np.ones((2, 3, 1)[:index], dtype, "CF"[index % 2]))
    for path in root.glob("*/*"):
        if path.stat().st_size > MOST_BYTES:
            path.unlink()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
