"""The classifier: scores posts on each label."""

import os

# ONNX Runtime reads this once, as it loads. Without it, it stores a device id and uploads events.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
