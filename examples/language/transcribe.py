"""Transcribes speech with a Whisper that Optimum exported. Usage: transcribe.py FOLDER FILE.wav"""

import sys
import wave
from pathlib import Path

import numpy as np
import transformers
from numpy.typing import NDArray

import nn_mlir

RATE, WINDOW_SECONDS = 16_000, 30


def read_sound(path: str) -> NDArray[np.float32]:
    """As one channel at Whisper's rate."""
    with wave.open(path) as file:
        width, channels, rate = file.getsampwidth(), file.getnchannels(), file.getframerate()
        samples = np.frombuffer(file.readframes(file.getnframes()), np.uint8).reshape(-1, width)
    sound = samples[:, 0] / 128 - 1 if width == 1 else samples[:, -2:].copy().view("<i2") / 32768
    sound = sound.reshape(-1, channels).mean(1)
    count = len(sound) * RATE // rate
    if rate != RATE and count:
        sound = np.fft.irfft(np.fft.rfft(sound), count) * count / len(sound)
    return np.asarray(sound, np.float32)


def main(folder: Path, path: str) -> None:
    try:
        sound = read_sound(path)
    except (OSError, EOFError, wave.Error) as error:
        sys.exit(f"cannot read '{path}' as a PCM .wav file: {error}")
    processor = transformers.WhisperProcessor.from_pretrained(folder)
    config = transformers.GenerationConfig.from_pretrained(folder)
    model = nn_mlir.compile(
        {
            "encode": folder / "encoder_model.onnx",
            "start": folder / "decoder_model.onnx",
            "step": folder / "decoder_with_past_model.onnx",
        },
        cpu="native",
        state={"encoder_hidden_states": "last_hidden_state", "past_key_values.*": "present.*"},
        last_position=["logits"],
        input_shapes={"input_features": [1, 80, 3000], "input_ids": [1, None]},
    )
    languages = list(config.lang_to_id.values())
    for first in range(0, len(sound), RATE * WINDOW_SECONDS):
        window = sound[first : first + RATE * WINDOW_SECONDS]
        model["encode"].run(processor(window, sampling_rate=RATE).input_features)
        (logits,) = model["start"].run([[config.decoder_start_token_id]])
        language = languages[logits[0, 0, languages].argmax()]
        for token in language, config.task_to_id["transcribe"]:
            model["step"].run([[token]])
        tokens = [config.no_timestamps_token_id]
        while tokens[-1] != config.eos_token_id and model.state_length < config.max_length:
            (logits,) = model["step"].run([tokens[-1:]])
            logits[0, 0, config.suppress_tokens] = -np.inf
            tokens.append(int(logits.argmax()))
        print(processor.decode(tokens, skip_special_tokens=True).strip(), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
