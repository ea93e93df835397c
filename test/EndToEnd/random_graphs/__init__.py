"""Seeded random graphs, whose expected values come from ONNX Runtime and LiteRT."""

from random_graphs.onnx_graph import OnnxGraph
from random_graphs.tflite_graph import TFLiteGraph

FORMATS = {"onnx": OnnxGraph, "tflite": TFLiteGraph}
