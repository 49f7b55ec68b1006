"""Writes a whole model as an ONNX graph. Importing its modules needs the extra `onnx`."""
