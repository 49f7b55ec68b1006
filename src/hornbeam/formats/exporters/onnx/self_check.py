"""Runs a graph in onnxruntime, where that is installed, and compares it with its model."""

import numpy as np

from hornbeam._core import Engine
from hornbeam.formats.exporters.onnx.graph import OUTPUT, ExportError
from hornbeam.formats.exporters.onnx.inputs import Signature
from hornbeam.formats.exporters.onnx.probes import make_probes
from hornbeam.spec.model_spec import ModelSpec
from hornbeam.warn import warn_user

# Earlier releases can run out of memory, or never finish, in loading trees that test sets.
_OLDEST_RUNTIME = (1, 23)
_TOLERANCE = 1e-12
# Two exponentials may differ on where they underflow.
_UNDERFLOW = 1e-300


def require_agreement(content: bytes, spec: ModelSpec, signature: Signature) -> None:
    try:
        import onnxruntime
    except ImportError:
        return
    runtime = f"onnxruntime {onnxruntime.__version__}"
    if tuple(map(int, onnxruntime.__version__.split(".")[:2])) < _OLDEST_RUNTIME:
        warn_user(f"the graph is not checked: it needs onnxruntime 1.23 or later, not {runtime}")
        return
    probes = make_probes(spec, signature)
    expected = spec.scorer().predict(probes.features, spec.link, 1, Engine.WALK, probes.offsets)
    options = onnxruntime.SessionOptions()
    # One thread adds the trees in order. With more, rounding could flip a tie in a step or argmax.
    options.intra_op_num_threads = 1
    try:
        session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        actual = session.run([OUTPUT], probes.feed)[0].reshape(expected.shape)
    except Exception as error:  # its errors have no nearer base
        raise ExportError(f"{runtime} cannot run the graph: {error}") from error
    differs = ~np.isclose(actual, expected, _TOLERANCE, _UNDERFLOW, equal_nan=True)
    if differs.any():
        raise ExportError(
            f"{runtime} disagrees with the model on {differs.any(axis=1).sum():,} of "
            f"{len(expected):,} probing rows, as where it gives {float(actual[differs][0])!r} for "
            f"{float(expected[differs][0])!r}"
        )
