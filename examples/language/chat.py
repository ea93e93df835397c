"""Chats with a model that onnxruntime-genai's builder wrote. Usage: chat.py FOLDER"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import transformers

import nn_mlir

MAX_REPLY = 512


def generate(model: nn_mlir.Model, prompt: list[int], end: int) -> Iterator[int]:
    """Goes on from the model's cache, with the likeliest token each time."""
    for _ in range(MAX_REPLY):
        mask = np.ones([1, model.state_length + len(prompt)], np.int64)
        (logits,) = model.run(input_ids=[prompt], attention_mask=mask)
        prompt = [int(logits.argmax())]
        if prompt == [end]:
            return
        yield prompt[0]


def main(folder: Path) -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = nn_mlir.compile(
        folder / "model.onnx",
        cpu="native",
        state={"past_key_values.*": "present.*"},
        last_position=["logits"],
        input_shapes={"input_ids": [1, None]},
    )
    messages: list[dict[str, str]] = []
    cached: list[int] = []
    print("> ", end="", flush=True)
    for line in sys.stdin:
        messages.append({"role": "user", "content": line.strip()})
        tokens = tokenizer.apply_chat_template(messages, add_generation_prompt=True)
        # The template may spell the last reply differently, so keep only what is the same.
        kept = 0
        while kept < min(model.state_length, len(tokens) - 1) and cached[kept] == tokens[kept]:
            kept += 1
        model.truncate_state(kept)

        cached, shown = list(tokens), ""
        for token in generate(model, tokens[kept:], tokenizer.eos_token_id):
            cached.append(token)
            # A token may end inside a character.
            text = tokenizer.decode(cached[len(tokens) :]).rstrip("\N{REPLACEMENT CHARACTER}")
            print(text[len(shown) :], end="", flush=True)
            shown = text
        messages.append({"role": "assistant", "content": shown})
        print("\n> ", end="", flush=True)
    print()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
