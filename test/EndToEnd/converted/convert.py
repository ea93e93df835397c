"""Makes this folder's .tflite files: small Keras 3 models with seeded weights, through
TensorFlow's converter in each quantisation mode.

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


def convert(model, mode):
    def samples():
        generator = np.random.default_rng(0)
        for _ in range(32):
            yield [generator.uniform(-1, 1, model.input_shape).astype(np.float32)]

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


if __name__ == "__main__":
    for build in mobile, segmenter, encoder:
        keras.utils.set_random_seed(0)
        model = build()
        for weights in model.weights:
            if weights.name in ("bias", "beta", "moving_mean"):
                weights.assign(keras.random.uniform(weights.shape, -0.2, 0.2))
        for mode in "float32", "float16", "dynamic", "int8", "uint8", "float_edges", "int16":
            # LiteRT cannot run the 16-bit layer normalisation that the converter writes.
            if (build, mode) == (encoder, "int16"):
                continue
            path = Path(__file__).with_name(f"{build.__name__}_{mode}.tflite")
            path.write_bytes(convert(model, mode))
