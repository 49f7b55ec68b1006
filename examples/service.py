"""Scores JSON rows over HTTP, and takes up a new model file without dropping a request.

    gunicorn --preload --workers 2 --pythonpath examples 'service:create_app("model.hbm")'
    curl localhost:8000/predict --data '[{"city": "Oslo", "km": 12}]'

It is an example to copy: docs/service.md says what it leaves out.
"""

import datetime
import hashlib
import json
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from flask import Flask, abort, request
from werkzeug.exceptions import HTTPException

import hornbeam as hb

MOST_BODY_BYTES = 2**20
log = logging.getLogger("service")

Readers = Mapping[str, Callable[[Any], object]]


class Release(NamedTuple):
    model: hb.Model
    version: str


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
        return Release(hb.load(content), hashlib.sha256(content).hexdigest()[:12])


def create_app(path: str, dates: Sequence[str] = (), durations: Sequence[str] = ()) -> Flask:
    """JSON has no times: `dates` name columns of ISO 8601 text, and `durations` of seconds."""
    model_file = ModelFile(Path(path))
    readers: Readers = {
        **dict.fromkeys(dates, datetime.datetime.fromisoformat),
        **dict.fromkeys(durations, lambda seconds: datetime.timedelta(seconds=seconds)),
    }
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MOST_BODY_BYTES

    @app.post("/predict")
    def predict() -> dict[str, Any]:
        model, version = model_file.current()
        predictions = []
        for number, row in enumerate(read_rows(request.get_data())):
            try:
                predictions.append(model.predict_one(read_times(row, readers)))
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


def read_times(row: dict[str, Any], readers: Readers) -> dict[str, Any]:
    for name, read in readers.items():
        if row.get(name) is not None:
            try:
                row[name] = read(row[name])
            except (TypeError, ValueError, OverflowError) as error:
                raise ValueError(f"column {name!r} holds {row[name]!r}: {error}") from None
    return row
