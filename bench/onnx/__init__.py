"""ONNX models that edge users run, beside ONNX Runtime."""
