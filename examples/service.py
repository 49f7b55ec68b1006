"""Scores JSON rows over HTTP, and takes up a new model file without dropping a request.

    gunicorn --preload --workers 2 --pythonpath examples 'service:create_app("model.hbm")'
    curl localhost:8000/predict --data '[{"city": "Oslo", "km": 12}]'

It is an example to copy: docs/service.md says what it leaves out.
"""

import hashlib
import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from flask import Flask, abort, request
from werkzeug.exceptions import HTTPException

import hornbeam as hb

MOST_BODY_BYTES = 2**20
log = logging.getLogger("service")


class Release(NamedTuple):
    model: hb.Model
    version: str
    durations: list[Any]


class ModelFile:
    """The last sound model that a file has held."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._seen = self._stamp()
        self._release = self._load()

    def current(self) -> Release:
        # The stamp is taken before the file is read, so a change in between is not missed.
        if (stamp := self._stamp()) != self._seen:
            self._seen = stamp
            try:
                self._release = self._load()
            except (OSError, ValueError) as error:
                log.warning("still serving model %s: %s", self._release.version, error)
        return self._release

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            status = os.stat(self._path)
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_ctime_ns

    def _load(self) -> Release:
        content = self._path.read_bytes()
        model, version = hb.load(content), hashlib.sha256(content).hexdigest()[:12]
        return Release(model, version, [x.name for x in model.schema if x.kind == "duration"])


def create_app(path: str, dates: Sequence[str] = (), durations: Sequence[str] = ()) -> Flask:
    """Makes the application. The model knows its columns, so `dates` and `durations` are unused."""
    model_file = ModelFile(Path(path))
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MOST_BODY_BYTES

    @app.post("/predict")
    def predict() -> dict[str, Any]:
        model, version, spans = model_file.current()
        predictions = []
        for number, row in enumerate(read_rows(request.get_data())):
            try:
                predictions.append(model.predict_one(with_seconds(row, spans)))
            except (TypeError, ValueError, OverflowError) as error:
                abort(400, f"row {number}: {error}")
        return {"model": version, "predictions": predictions}

    @app.errorhandler(HTTPException)
    def report(error: HTTPException) -> tuple[dict[str, Any], int]:
        return {"error": error.description}, error.code or 500

    return app


def read_rows(body: bytes) -> list[dict[str, Any]]:
    try:
        content = json.loads(body)
    except (ValueError, RecursionError) as error:
        abort(400, f"the body is not JSON: {error}")
    rows = content if isinstance(content, list) else [content]
    if not all(isinstance(row, dict) for row in rows):
        abort(400, "the body must be an object of values by column, or a list of such objects")
    return rows


def with_seconds(row: dict[str, Any], durations: list[Any]) -> dict[str, Any]:
    """Says that a bare number for a duration is in seconds, which no model would assume."""
    numbers = (name for name in durations if isinstance(row.get(name), int | float))
    return row | {name: f"PT{row[name]:.6f}S" for name in numbers}
