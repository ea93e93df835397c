"""Xenova/all-MiniLM-L6-v2 (Apache-2.0), from the Hugging Face Hub."""

from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from support import Array

VOCABULARY = 30522


def download(name: str = "model.onnx") -> Path:
    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{name}"))


def make_inputs(batch: int, tokens: int) -> list[Array]:
    """Seeded token ids, a mask that pads all but the first text, and token types."""
    generator = np.random.default_rng([batch, tokens])
    lengths = generator.integers(1, tokens + 1, [batch, 1])
    lengths[:1] = tokens
    ids = generator.integers(VOCABULARY, size=[batch, tokens])
    return [ids, (np.arange(tokens) < lengths).astype(np.int64), ids % 2]
