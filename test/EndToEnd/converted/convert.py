"""Makes this folder's .tflite files and benchmarks/gru.tflite: small Keras 3 models with seeded
weights, through TensorFlow's converter in each quantisation mode.

The files are committed, so that the tests need no TensorFlow. To make them again:

    pip install tensorflow-cpu && python test/EndToEnd/converted/convert.py
"""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers


def mobile():
    """Inverted residuals with squeeze and excitation."""
    image = keras.Input([17, 15, 3], batch_size=1)
    x = layers.Conv2D(16, 3, strides=2, padding="same")(layers.Rescaling(0.5, 0.1)(image))
    x = skip = layers.Activation("hard_swish")(layers.BatchNormalization()(x))
    x = layers.Conv2D(72, 1, activation="relu6")(x)
    x = layers.DepthwiseConv2D(5, activation="relu6")(layers.ZeroPadding2D(2)(x))
    gate = layers.GlobalAveragePooling2D(keepdims=True)(x)
    gate = layers.Conv2D(72, 1, activation="sigmoid")(layers.Conv2D(6, 1, activation="relu")(gate))
    x = layers.Conv2D(16, 1)(x * gate) + skip
    x = layers.Flatten()(layers.MaxPooling2D(3, 2)(x))
    return keras.Model(image, layers.Dense(10)(x))


def segmenter():
    """An encoder and decoder, with two outputs."""
    image = keras.Input([12, 12, 2], batch_size=1)
    skip = layers.LeakyReLU(0.2)(layers.Conv2D(12, 3, padding="same")(image))
    x = layers.Conv2D(12, 3, padding="same", dilation_rate=2)(layers.AveragePooling2D(2)(skip))
    up = layers.Conv2DTranspose(10, 3, strides=2, padding="same", activation="relu")(x)
    x = layers.Concatenate()([skip, up, layers.UpSampling2D(interpolation="bilinear")(x)])
    x = layers.SeparableConv2D(5, 3, padding="same")(layers.Cropping2D(1)(x))
    return keras.Model(image, [layers.Softmax()(x), layers.GlobalMaxPooling2D()(x)])


def encoder():
    """A transformer block."""
    tokens = keras.Input([7, 32], batch_size=1)
    x = tokens + layers.MultiHeadAttention(2, 16)(tokens, tokens)
    x = layers.LayerNormalization()(x)
    x = x + layers.Dense(32)(layers.Dense(40, activation="gelu")(x))
    x = layers.Conv1D(12, 3, padding="causal", activation="tanh")(x)
    return keras.Model(tokens, x)


def recurrent(layer):
    """The converter writes a WHILE for each."""
    sequence = keras.Input([9, 8], batch_size=1)
    x = layer(32, return_sequences=True)(sequence)
    return keras.Model(sequence, [x, layer(6)(x)])


def gru():
    return recurrent(layers.GRU)


def lstm():
    return recurrent(layers.LSTM)


def rnn():
    return recurrent(layers.SimpleRNN)


def tagger():
    """Masks its padding, and reads in both directions."""
    tokens = keras.Input([7], batch_size=2, dtype="int32")
    x = layers.Embedding(20, 8, mask_zero=True)(tokens)
    return keras.Model(tokens, layers.Bidirectional(layers.LSTM(6, return_sequences=True))(x))


def resizable():
    """For any batch and image size, so the converter writes its shape arithmetic out."""
    image = keras.Input([None, None, 3])
    x = layers.Conv2D(12, 3, strides=2, padding="same", activation="relu")(image)
    x = layers.DepthwiseConv2D(3, padding="same", dilation_rate=2)(x)
    x = layers.AveragePooling2D(3, 2, "same")(x) + layers.MaxPooling2D(2, 2, "same")(x)
    up = layers.Conv2DTranspose(6, 3, strides=2, padding="same")(x)
    up = layers.Concatenate()([up, layers.UpSampling2D(interpolation="bilinear")(x)])
    classes = layers.Dense(5, activation="softmax")(layers.GlobalAveragePooling2D()(x))
    return keras.Model(image, [layers.Dense(4)(up), classes])


def benchmark_gru():
    sequence = keras.Input([50, 32], batch_size=1)
    return keras.Model(sequence, layers.GRU(64, return_sequences=True)(sequence))


def seeded(build):
    keras.utils.set_random_seed(0)
    model = build()
    for weights in model.weights:
        if weights.name in ("bias", "beta", "moving_mean"):
            weights.assign(keras.random.uniform(weights.shape, -0.2, 0.2))
    return model


def convert(model, mode):
    def samples():
        generator = np.random.default_rng(0)
        shape = [size or 9 for size in model.input_shape]
        for _ in range(32):
            yield [generator.uniform(-1, 1, shape).astype(np.float32)]

    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    if mode != "float32":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if mode == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if mode in ("int8", "uint8", "float_edges", "int16"):
        converter.representative_dataset = samples
    if mode in ("int8", "uint8", "int16"):
        converter.inference_input_type = converter.inference_output_type = getattr(tf, mode)
    if mode == "int16":
        ops = tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
        converter.target_spec.supported_ops = [ops, tf.lite.OpsSet.TFLITE_BUILTINS]
    return converter.convert()


ALL_MODES = ["float32", "float16", "dynamic", "int8", "uint8", "float_edges", "int16"]
MODES = {
    mobile: ALL_MODES,
    segmenter: ALL_MODES,
    # LiteRT cannot run the 16-bit layer normalisation that the converter writes.
    encoder: ALL_MODES[:-1],
    gru: ["float32", "dynamic"],
    lstm: ["float32", "float16"],
    rnn: ["float32"],
    tagger: ["float32"],
    resizable: ["float32", "int8"],
}

if __name__ == "__main__":
    folder = Path(__file__).resolve().parent
    for build, modes in MODES.items():
        model = seeded(build)
        for mode in modes:
            (folder / f"{build.__name__}_{mode}.tflite").write_bytes(convert(model, mode))
    benchmark = folder.parents[2] / "benchmarks/gru.tflite"
    benchmark.write_bytes(convert(seeded(benchmark_gru), "float32"))
