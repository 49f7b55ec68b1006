"""Runs a script in a Python process of its own, with a table and a quick fit at hand."""

import os
import subprocess
import sys
import textwrap

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
import hornbeam as hb
X = np.random.default_rng(0).random((60_000, 4))
y = X[:, 0] + np.random.default_rng(1).standard_normal(len(X))
def fit(**params):
    return hb.train(X, y, **{"preset": "plain", "n_estimators": 20, "n_jobs": 2, **params})
"""


def run(script, **environment):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=120
    )
