"""Running the methods that users bring: ONNX files, Python classes and commands."""
