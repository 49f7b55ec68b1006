"""Every scoring engine that can run a given model, on one thread and in its best form."""

import hashlib
import importlib.util
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import xgboost

import hornbeam as hb


@dataclass(frozen=True)
class Engine:
    predict: Callable[[Any], Any]
    # Turns float32 rows into the engine's favourite input, before the clock starts.
    prepare: Callable[[np.ndarray], Any] = np.ascontiguousarray


def hornbeam_engine(model: hb.Model) -> Engine:
    return Engine(lambda X: model.predict(X, n_jobs=1))


def source_engine(booster: Any) -> dict[str, Engine]:
    if isinstance(booster, xgboost.Booster):
        booster.set_param({"nthread": 1})
        return {"XGBoost": Engine(lambda X: booster.inplace_predict(X, validate_features=False))}
    return {"LightGBM": Engine(lambda X: booster.predict(X, num_threads=1))}


def other_engines(booster: Any, path: Path, features: int) -> dict[str, Engine]:
    """Those that are installed. What they compile is kept beside the model's file."""
    digest = hashlib.sha256(path.read_bytes()).hexdigest()[:12]
    makers = {
        "onnxruntime": lambda: _onnxruntime(booster, features),
        "tl2cgen": lambda: _tl2cgen(booster, path.with_name(f"tl2cgen-{digest}.so")),
    }
    if isinstance(booster, lightgbm.Booster):
        makers["lleaves"] = lambda: _lleaves(path, path.with_name(f"lleaves-{digest}.o"))
    for name in [name for name in makers if importlib.util.find_spec(name) is None]:
        print(f"{name} is not installed, and is left out")
        del makers[name]
    return {name: make() for name, make in makers.items()}


def _onnxruntime(booster: Any, features: int) -> Engine:
    import onnxmltools
    import onnxruntime
    from onnxmltools.convert.common.data_types import FloatTensorType

    inputs = [("X", FloatTensorType([None, features]))]
    if isinstance(booster, xgboost.Booster):
        graph = onnxmltools.convert_xgboost(booster, initial_types=inputs)
    else:
        graph = onnxmltools.convert_lightgbm(booster, initial_types=inputs, zipmap=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    return Engine(lambda X: session.run(["probabilities"], {"X": X})[0][:, -1])


def _tl2cgen(booster: Any, library: Path) -> Engine:
    import tl2cgen
    import treelite

    is_xgboost = isinstance(booster, xgboost.Booster)
    if not library.exists():
        frontend = treelite.frontend
        model = frontend.from_xgboost(booster) if is_xgboost else frontend.from_lightgbm(booster)
        settings = {"parallel_comp": 16, "quantize": 1}
        tl2cgen.export_lib(model, toolchain="gcc", libpath=library, params=settings)
    predictor = tl2cgen.Predictor(library, nthread=1)
    dtype = "float32" if is_xgboost else "float64"
    return Engine(predictor.predict, lambda X: tl2cgen.DMatrix(X.astype(dtype), dtype=dtype))


def _lleaves(path: Path, cache: Path) -> Engine:
    import lleaves

    model = lleaves.Model(str(path))
    model.compile(cache=str(cache))
    return Engine(lambda X: model.predict(X, n_jobs=1), lambda X: X.astype(np.float64))
