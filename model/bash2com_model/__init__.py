"""The network, the bundle format and its ONNX runner."""

import os

# ONNX Runtime reads this on its first import, and would otherwise send telemetry.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
