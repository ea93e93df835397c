"""Races Whisper-tiny against ONNX Runtime, from a spectrogram of synthetic speech to its tokens.

The sides take turns, each in a fresh process, and must give the same tokens.
"""

import argparse
import functools
import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from onnxruntime import OrtValue
from race import cpu_name, print_table

import nn_mlir
from support import REPOSITORY, Array, ort, tools

FOLDER = REPOSITORY / "build/language/whisper"
FILES = {
    "encode": FOLDER / "encoder_model.onnx",
    "start": FOLDER / "decoder_model.onnx",
    "step": FOLDER / "decoder_with_past_model.onnx",
}
# English, transcribed without times.
PROMPT, END, MAX_TOKENS = [50258, 50259, 50359, 50363], 50257, 200
SPEECH = """The ferry left the harbour a little after seven, with forty people and two dogs on
board. The wind had dropped during the night, and the water was flat and grey. By the time we
reached the island, the sun had come out, and a man was selling coffee and bread from the back of a
small van."""
FEATURES = """
import sys, wave, numpy, transformers
file = wave.open(sys.argv[2])
sound = numpy.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768
extract = transformers.WhisperFeatureExtractor.from_pretrained(sys.argv[1])
numpy.save(sys.argv[3], extract(sound, sampling_rate=file.getframerate()).input_features)
"""

Transcriber = Callable[[Array], list[int]]


def decode(logits: Array, step: Callable[[int], Array]) -> list[int]:
    tokens = [int(logits[0, -1].argmax())]
    while tokens[-1] != END and len(tokens) < MAX_TOKENS:
        tokens.append(int(step(tokens[-1]).argmax()))
    return tokens


def load_ours(library: Path, threads: int) -> Transcriber:
    model = nn_mlir.load(library, threads=threads)
    encode, start, step = (model[entry] for entry in FILES)

    def transcribe(features: Array) -> list[int]:
        encode.run(features)
        return decode(start.run([PROMPT])[0], lambda token: step.run([[token]])[0])

    return transcribe


def load_onnxruntime(threads: int) -> Transcriber:
    sessions = {name: ort.Session(path, True, threads).session for name, path in FILES.items()}
    # Its own values, so that no cache passes through NumPy.
    values: dict[str, OrtValue] = {}

    def run(entry: str, name: str, given: Array) -> None:
        session = sessions[entry]
        values[name] = OrtValue.ortvalue_from_numpy(given)
        results = session.run_with_ort_values(
            None, {port.name: values[port.name] for port in session.get_inputs()}
        )
        for port, result in zip(session.get_outputs(), results, strict=True):
            name = port.name.replace("present", "past_key_values")
            values[name.replace("last_hidden_state", "encoder_hidden_states")] = result

    def feed(entry: str, tokens: list[int]) -> Array:
        run(entry, "input_ids", np.array([tokens]))
        return np.asarray(values["logits"].numpy())

    def transcribe(features: Array) -> list[int]:
        run("encode", "input_features", features)
        return decode(feed("start", PROMPT), lambda token: feed("step", [token]))

    return transcribe


def take_turn(load: Callable[[], Transcriber], features: Array) -> tuple[float, list[int]]:
    transcribe, times = load(), []
    for _ in range(4):
        start = time.perf_counter()
        tokens = transcribe(features)
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times[1:]), tokens


def race(library: Path, features: Array, threads: int, rounds: int) -> list[str]:
    times = np.zeros([rounds, 2])
    loaders = (
        functools.partial(load_ours, library, threads),
        functools.partial(load_onnxruntime, threads),
    )
    for row in times:
        texts = []
        for side, load in enumerate(loaders):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
                row[side], tokens = child.submit(take_turn, load, features).result()
            texts.append(tokens)
        assert texts[0] == texts[1], f"the tokens differ: {texts}"
    cells = [f"{ms:.0f}" for ms in np.median(times, 0)]
    return [
        f"Whisper-tiny, {len(tokens)} tokens",
        str(threads),
        *cells,
        f"{np.median(times[:, 1] / times[:, 0]):.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/run.sh speech", description=__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=5, help="turns for each side")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sound, features, library = (Path(folder, name) for name in ("x.wav", "x.npy", "m.so"))
        tools.command("flite", "-voice", "slt", "-t", SPEECH, "-o", sound)
        tools.command(
            REPOSITORY / "build/exporters/bin/python", "-c", FEATURES, FOLDER, sound, features
        )
        nn_mlir.compile(
            FILES,
            output=library,
            state={"encoder_hidden_states": "last_hidden_state", "past_key_values.*": "present.*"},
            last_position=["logits"],
            input_shapes={"input_features": [1, 80, 3000], "input_ids": [1, None]},
        )
        total = sum(path.stat().st_size for path in FILES.values())
        print(f"{cpu_name()}; medians of {arguments.rounds} rounds.")
        size = library.stat().st_size
        print(f"The library takes {size / 1e6:.0f} MB, and the files {total / 1e6:.0f}.")
        rows = [
            race(library, np.load(features), count, arguments.rounds) for count in arguments.threads
        ]
        print_table(["Threads", "nn-mlir, ms", "ONNX Runtime, ms", "Speed"], rows)


if __name__ == "__main__":
    main()
