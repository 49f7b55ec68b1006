"""The example service's throughput and latency on loopback, while its model is replaced.

Each client sends its next request when the last is answered, so the load is bounded. The clients
share the machine with the service.
"""

import argparse
import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import hornbeam as hb

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
HOST, CLIENTS, PATIENCE = "127.0.0.1", 4, 30
NUMBERS, CATEGORIES, ROUNDS = 16, 4, 300


class Answer(NamedTuple):
    status: int  # 0 if none came
    content: dict[str, Any]
    seconds: float


@contextmanager
def serve(model_path: Path, **options: list[str]) -> Iterator[int]:
    """Runs the example under gunicorn, and gives its port once it answers."""
    arguments = [repr(str(model_path)), *(f"{key}={value!r}" for key, value in options.items())]
    # Recent releases of gunicorn make a control socket in one of these.
    environment = os.environ | dict.fromkeys(("HOME", "XDG_RUNTIME_DIR"), str(model_path.parent))
    with socket.create_server((HOST, 0)) as listener:
        port, descriptor = listener.getsockname()[1], listener.fileno()
        command = [sys.executable, "-m", "gunicorn", "--preload", "--workers", "2"]
        command += ["--bind", f"fd://{descriptor}", "--pythonpath", str(EXAMPLES)]
        command += ["--log-level", "warning", "--graceful-timeout", "5"]
        command.append(f"service:create_app({', '.join(arguments)})")
        server = subprocess.Popen(command, env=environment, pass_fds=[descriptor])
    try:
        if (answer := post(port, b"[]")).status != 200:
            raise RuntimeError(f"the service did not start: {answer.content}")
        yield port
    finally:
        server.terminate()
        server.wait()


def post(port: int, body: bytes) -> Answer:
    start = time.perf_counter()
    try:
        with closing(http.client.HTTPConnection(HOST, port, timeout=PATIENCE)) as connection:
            connection.request("POST", "/predict", body)
            response = connection.getresponse()
            status, content = response.status, json.load(response)
    except (OSError, ValueError, http.client.HTTPException) as error:
        status, content = 0, {"error": repr(error)}
    return Answer(status, content, time.perf_counter() - start)


@contextmanager
def load(port: int, body: bytes) -> Iterator[list[Answer]]:
    """Keeps the clients busy until the block ends. The list grows as their answers come."""
    answers: list[Answer] = []
    done = threading.Event()

    def client() -> None:
        while not done.is_set():
            answers.append(post(port, body))

    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(client) for _ in range(CLIENTS)]
        try:
            yield answers
        finally:
            done.set()
        for each in clients:
            each.result()


def make_table(rows: int, seed: int) -> tuple[dict[str, Any], Any]:
    rng = np.random.default_rng(seed)
    numbers, codes = rng.standard_normal((NUMBERS, rows)), rng.integers(0, 30, (CATEGORIES, rows))
    table = {f"number {index}": column for index, column in enumerate(numbers)}
    table |= {f"category {index}": column.astype(str) for index, column in enumerate(codes)}
    return table, np.sin(numbers).sum(axis=0) + np.sin(codes).sum(axis=0) > rng.logistic(size=rows)


def measure(port: int, path: Path, models: list[hb.Model], count: int, seconds: int) -> int:
    """Prints the figures for requests of `count` rows, and gives how many failed."""
    table = make_table(count, seed=9)[0]
    rows = [{name: column[row].item() for name, column in table.items()} for row in range(count)]
    start = time.perf_counter()
    with load(port, json.dumps(rows).encode()) as answers:
        for _, model in zip(range(seconds), cycle(models)):
            model.save(path)
            time.sleep(1)
    rate = len(answers) / (time.perf_counter() - start)
    right = [model.predict(table).tolist() for model in models]
    failed = sum(each.content.get("predictions") not in right for each in answers)
    versions = {each.content["model"] for each in answers if each.status == 200}
    median, tail, worst = np.percentile([each.seconds * 1e3 for each in answers], [50, 99, 100])
    print(
        f"{count:4} rows a request: {rate:,.0f} requests/s, {rate * count:,.0f} rows/s; median "
        f"{median:.2f} ms, 99th percentile {tail:.2f} ms, worst {worst:.1f} ms; {failed} of "
        f"{len(answers):,} failed; {len(versions)} models answered"
    )
    return failed


def main() -> None:
    from timing import describe_machine  # here, since the tests borrow the functions above

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=8, help="for each size of request")
    seconds = parser.parse_args().seconds
    models = [
        hb.train(*make_table(20_000, seed), preset="plain", n_estimators=ROUNDS) for seed in (0, 1)
    ]
    print(f"{describe_machine()}\n{models[0]}, replaced every second; {CLIENTS} clients, 2 workers")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.hbm"
        models[-1].save(path)
        with serve(path) as port:
            failed = sum(measure(port, path, models, count, seconds) for count in (1, 100))
    if failed:
        raise SystemExit(f"{failed} requests failed")


if __name__ == "__main__":
    main()
