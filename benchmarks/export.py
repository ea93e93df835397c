"""Writes models from the Hugging Face Hub as ONNX files, with each library's own tools.

It runs in an environment of its own, which has PyTorch. Usage: export.py FOLDER
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
import transformers
from onnxruntime import quantization


class Encoder(torch.nn.Module):  # type: ignore[misc]
    """Gives the last layer's states, in place of a record that holds them."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: torch.Tensor) -> Any:
        return self.model(x).last_hidden_state


class Calibration:
    """Seeded noise with the mean and deviation of a normalised image."""

    def __init__(self, shape: list[int]) -> None:
        images = np.random.default_rng(0).standard_normal([8, *shape], np.float32)
        self.feeds: Iterator[dict[str, Any]] = ({"x": image} for image in images)

    def get_next(self) -> dict[str, Any] | None:
        return next(self.feeds, None)


def export(model: torch.nn.Module, shape: list[int], path: Path) -> None:
    torch.onnx.export(
        model.eval(), (torch.zeros(shape),), path, input_names=["x"], external_data=False
    )


def main(folder: Path) -> None:
    image = [1, 3, 224, 224]
    resnet = folder / "resnet18.onnx"
    export(timm.create_model("resnet18.a1_in1k", pretrained=True), image, resnet)
    quantization.quantize_static(
        resnet,
        folder / "resnet18_qdq.onnx",
        Calibration(image),
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
    )
    dino = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    export(Encoder(dino), image, folder / "dinov2_small.onnx")
    whisper = transformers.WhisperModel.from_pretrained("openai/whisper-tiny")
    export(Encoder(whisper.encoder), [1, 80, 3000], folder / "whisper_tiny_encoder.onnx")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
