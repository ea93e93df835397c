"""Seeded random graphs, whose expected values come from ONNX Runtime and LiteRT."""

from Graphs.random_graphs.onnx_graph import OnnxGraph
from Graphs.random_graphs.tflite_graph import TFLiteGraph

FORMATS = {"onnx": OnnxGraph, "tflite": TFLiteGraph}
