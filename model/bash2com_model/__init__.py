"""The network, the bundle format and its ONNX runner."""
