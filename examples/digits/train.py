"""Trains the example's digit classifier, and writes digits.tflite and held_out_digit.h.

    .venv/bin/pip install -r examples/digits/requirements.txt
    PYTHONPATH=test/EndToEnd .venv/bin/python examples/digits/train.py

The data is scikit-learn's copy of "Optical Recognition of Handwritten Digits" by E. Alpaydin and
C. Kaynak (UCI Machine Learning Repository, CC BY 4.0): 8x8 images with pixels from 0 to 16.
"""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.datasets import load_digits

from support import Array, litert
from support.tflite_writer import Model, schema

FOLDER = Path(__file__).parent
HELD_OUT = 360
EPOCHS = 40
BATCH = 32
LEARNING_RATE = 0.02
MOMENTUM = 0.9
MAX_PIXEL = 16

# Two 3x3 convolutions, each with ReLU and 2x2 max pooling, then a dense layer.
# Weights are [outputs, inputs], with a convolution's inputs in the order height, width, channel.
LAYER_SHAPES = [(16, 3 * 3 * 1), (32, 3 * 3 * 16), (10, 2 * 2 * 32)]


def patches(images: Array) -> Array:
    """[n, h, w, c] to [n, h, w, 3 * 3 * c]: each pixel's neighbourhood, padded with zeros."""
    padded = np.pad(images, [(0, 0), (1, 1), (1, 1), (0, 0)])
    windows = sliding_window_view(padded, (3, 3), axis=(1, 2))
    return windows.transpose(0, 1, 2, 4, 5, 3).reshape(*images.shape[:3], -1)


def pool(images: Array) -> Array:
    count, height, width, channels = images.shape
    return np.asarray(images.reshape(count, height // 2, 2, width // 2, 2, channels).max((2, 4)))


def unpool(images: Array) -> Array:
    return images.repeat(2, axis=1).repeat(2, axis=2)


def gradients(parameters: list[Array], images: Array, labels: Array) -> list[Array]:
    """Of the mean cross-entropy. The parameters are each layer's weights and then its bias."""
    *convolutions, (dense, dense_bias) = zip(parameters[::2], parameters[1::2], strict=True)
    tape = []
    x = images / MAX_PIXEL
    for weights, bias in convolutions:
        columns = patches(x)
        active = np.maximum(columns @ weights.T + bias, 0)
        x = pool(active)
        tape.append((weights, columns, (active == unpool(x)) & (active > 0)))
    features = x.reshape(len(x), -1)
    logits = features @ dense.T + dense_bias
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))

    error = (odds / odds.sum(axis=1, keepdims=True) - np.eye(10)[labels]) / len(labels)
    result = [error.T @ features, error.sum(axis=0)]
    error = (error @ dense).reshape(x.shape)
    for weights, columns, chosen in reversed(tape):
        error = unpool(error) * chosen
        pixels = (0, 1, 2)
        result[:0] = [np.tensordot(error, columns, (pixels, pixels)), error.sum(axis=pixels)]
        flipped = weights.reshape(len(weights), 9, -1)[:, ::-1].transpose(1, 0, 2)
        error = patches(error) @ flipped.reshape(9 * len(weights), -1)
    return result


def train(images: Array, labels: Array, rng: np.random.Generator) -> list[Array]:
    parameters = []
    for outputs, inputs in LAYER_SHAPES:
        parameters += [rng.normal(0, np.sqrt(2 / inputs), (outputs, inputs)), np.zeros(outputs)]
    velocities = [np.zeros_like(parameter) for parameter in parameters]
    for _ in range(EPOCHS):
        for batch in np.array_split(rng.permutation(len(labels)), len(labels) // BATCH):
            steps = gradients(parameters, images[batch], labels[batch])
            for parameter, velocity, step in zip(parameters, velocities, steps, strict=True):
                velocity[...] = MOMENTUM * velocity - LEARNING_RATE * step
                parameter += velocity
    # The saved model takes raw pixels.
    parameters[0] /= MAX_PIXEL
    return [parameter.astype(np.float32) for parameter in parameters]


def save_model(parameters: list[Array], path: Path) -> Path:
    model = Model("Classifies 8x8 digits")
    graph = model.add_graph()
    *convolutions, dense = zip(parameters[::2], parameters[1::2], strict=True)
    relu = schema.ActivationFunctionType.RELU
    convolve = schema.Conv2DOptionsT(strideW=1, strideH=1, fusedActivationFunction=relu)
    halve = schema.Pool2DOptionsT(strideW=2, strideH=2, filterWidth=2, filterHeight=2)

    size = 8
    x = graph.input([1, size, size, 1], name="pixels")
    for number, (weights, bias) in enumerate(convolutions, start=1):
        channels = len(weights)
        result = graph.tensor([1, size, size, channels], name=f"conv{number}")
        x = graph.op("CONV_2D", [x, weights.reshape(channels, 3, 3, -1), bias], convolve, result)
        size //= 2
        result = graph.tensor([1, size, size, channels], name=f"pool{number}")
        x = graph.op("MAX_POOL_2D", [x], halve, result)
    result = graph.tensor([1, 10], name="logits")
    x = graph.op("FULLY_CONNECTED", [x, *dense], schema.FullyConnectedOptionsT(), result)
    result = graph.tensor([1, 10], name="probabilities")
    graph.output(graph.op("SOFTMAX", [x], schema.SoftmaxOptionsT(beta=1.0), result))
    return model.save(path)


def save_digit(image: Array, label: int, path: Path) -> None:
    rows = "".join(
        "    " + " ".join(f"{pixel:2.0f}," for pixel in row) + "\n" for row in image[..., 0]
    )
    path.write_text(
        f"/* Written by train.py: a {label} that the model was not trained on, from\n"
        ' * "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak\n'
        " * (UCI Machine Learning Repository, CC BY 4.0). */\n"
        "/* clang-format off */\n"
        f"static const float held_out_digit[8 * 8] = {{\n{rows}}};\n"
    )


def main() -> None:
    rng = np.random.default_rng(0)
    digits = load_digits()
    images, labels = digits.images[..., None].astype(np.float32), digits.target
    held_out, training = np.split(rng.permutation(len(labels)), [HELD_OUT])

    path = save_model(train(images[training], labels[training], rng), FOLDER / "digits.tflite")
    save_digit(images[held_out[0]], labels[held_out[0]], FOLDER / "held_out_digit.h")

    session = litert.Session(path)
    right = sum(session.run([images[[i]]])[0].argmax() == labels[i] for i in held_out)
    print(f"In LiteRT, {path.name} gets {right} of {HELD_OUT} held-out digits right")


if __name__ == "__main__":
    main()
