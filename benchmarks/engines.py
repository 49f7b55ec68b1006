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
from synthetic import make_table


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
    makers = {
        "onnxruntime": lambda: _onnxruntime(booster, features),
        "tl2cgen": lambda: _tl2cgen(booster, path),
    }
    if isinstance(booster, lightgbm.Booster):
        makers["lleaves"] = lambda: _lleaves(path, _beside(path, "lleaves.o"))
    for name in [name for name in makers if importlib.util.find_spec(name) is None]:
        print(f"{name} is not installed, and is left out")
        del makers[name]
    return {name: make() for name, make in makers.items()}


def _beside(path: Path, name: str) -> Path:
    return path.with_name(f"{hashlib.sha256(path.read_bytes()).hexdigest()[:12]}-{name}")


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


def compile_with_tl2cgen(booster: Any, path: Path, quantize: bool) -> Path:
    """With each branch's odds from the training rows, which TL2cgen recommends for speed."""
    import tl2cgen
    from treelite import frontend

    library = _beside(path, "tl2cgen-quantised.so" if quantize else "tl2cgen.so")
    if not library.exists():
        is_xgboost = isinstance(booster, xgboost.Booster)
        model = frontend.from_xgboost(booster) if is_xgboost else frontend.from_lightgbm(booster)
        odds = library.with_suffix(".json")
        tl2cgen.annotate_branch(model, tl2cgen.DMatrix(make_table(100_000)[0]), odds)
        settings = {"parallel_comp": 16, "quantize": int(quantize), "annotate_in": str(odds)}
        tl2cgen.export_lib(model, toolchain="gcc", libpath=library, params=settings)
    return library


def _tl2cgen(booster: Any, path: Path) -> Engine:
    import tl2cgen

    library = compile_with_tl2cgen(booster, path, quantize=True)
    predictor = tl2cgen.Predictor(library, nthread=1)
    dtype = "float32" if isinstance(booster, xgboost.Booster) else "float64"
    return Engine(predictor.predict, lambda X: tl2cgen.DMatrix(X.astype(dtype), dtype=dtype))


def _lleaves(path: Path, cache: Path) -> Engine:
    import lleaves

    model = lleaves.Model(str(path))
    model.compile(cache=str(cache))
    return Engine(lambda X: model.predict(X, n_jobs=1), lambda X: X.astype(np.float64))
