"""ONNX's ops and files, against its node tests and ONNX Runtime."""
