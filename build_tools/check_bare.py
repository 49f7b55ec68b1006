"""Checks a hornbeam that was installed with no extras. Run it in that environment's Python.

If an emulator or another loader runs that Python, give its command in HORNBEAM_TEST_RUNNER.
"""

import ctypes
import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

import hornbeam as hb

ROOT = Path(__file__).resolve().parent.parent
ROWS = {"tree": ["ash", "elm", "oak"] * 100, "age": np.arange(300.0)}
HEIGHTS = np.tile([10.5, 20.5, 40.5], 100)
RUNNER = shlex.split(os.environ.get("HORNBEAM_TEST_RUNNER", ""))


def check_origin() -> None:
    assert Path(hb.__file__).resolve().is_relative_to(Path(sys.prefix).resolve()), hb.__file__


def check_scoring(model: hb.Model, path: Path) -> None:
    predictions = model.predict(ROWS)
    assert np.abs(predictions - HEIGHTS).max() < 1, predictions
    assert model.predict_one({"tree": "elm", "age": 1}) == predictions[1]
    assert np.array_equal(hb.load(path).predict(ROWS), predictions)


def check_c_library(model: hb.Model, path: Path) -> None:
    ctypes.CDLL(hb.get_library()).hornbeam_free(None)
    program, library = path.with_name("score"), Path(hb.get_library())
    sources = [f"-I{hb.get_include()}", ROOT / "examples" / "score.c", library]
    compiler = shlex.split(os.environ.get("CC") or "cc")
    subprocess.run([*compiler, *sources, f"-Wl,-rpath,{library.parent}", "-o", program], check=True)
    # Windows looks for a program's libraries on PATH.
    environment = os.environ | {"PATH": f"{library.parent}{os.pathsep}{os.environ['PATH']}"}
    command = [*RUNNER, program, path, "tree=oak", "age=2"]
    printed = subprocess.check_output(command, env=environment)
    assert float(printed) == model.predict(ROWS)[2], printed


def complaint(use: Callable[[], object]) -> str:
    try:
        use()
    except ModuleNotFoundError as error:
        return str(error)
    return "no error"


def check_hints(model: hb.Model, folder: Path) -> None:
    command = [Path(sysconfig.get_path("scripts"), "hornbeam"), "--help"]
    if RUNNER:
        command = [*RUNNER, sys.executable, "-I", *command]
    complaints = {
        "sklearn": complaint(lambda: hb.HornbeamRegressor),
        "onnx": complaint(lambda: model.to_onnx(folder / "model.onnx")),
        "shap": complaint(lambda: model.explain(ROWS).to_shap()),
        "plot": complaint(lambda: hb.plot.importance(model)),
        "dask": complaint(lambda: hb.dask.train),
        "polars": complaint(lambda: hb.polars),
        "duckdb": complaint(lambda: hb.duckdb),
        "spark": complaint(lambda: hb.spark),
        "cli": subprocess.run(command, capture_output=True, text=True).stderr,
    }
    for extra, text in complaints.items():
        assert f'pip install ".[{extra}]"; elsewhere, pip install "' in text, (extra, text)
        assert "Traceback" not in text, text


def main() -> None:
    check_origin()
    model = hb.train(ROWS, HEIGHTS)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "heights.hbm")
        model.save(path)
        check_scoring(model, path)
        check_c_library(model, path)
        check_hints(model, path.parent)
    print(f"{hb.runtime_info()} trains, scores, saves, loads and hints at its extras")


if __name__ == "__main__":
    main()
