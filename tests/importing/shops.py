"""A table whose target needs CatBoost's combinations of labels and numbers."""

import catboost as cb
import numpy as np
import pandas as pd

CATEGORIES = ["town", "till", "open"]
SMALL = {"iterations": 30, "depth": 4, "learning_rate": 0.3, "thread_count": 1}
SMALL |= {"verbose": 0, "allow_writing_files": False}


def shops(rows=1500, seed=0, more_labels=False):
    random = np.random.default_rng(seed)
    town, till = (random.integers(0, count + 3 * more_labels, rows) for count in (12, 7))
    price, is_open = random.normal(size=rows), random.random(rows) < 0.5
    signal = np.sin(town * till) + np.sin(town) * np.sign(price) + np.cos(till) * (2 * is_open - 1)
    columns = {"town": [f" town {each}" for each in town], "till": till - 2, "open": is_open}
    return pd.DataFrame(columns | {"price": np.where(price > 1.5, np.nan, price)}), signal


def fit(frame, target, **params):
    # It makes no combinations for so few rounds unless it is asked to.
    combining = {} if "grow_policy" in params else {"max_ctr_complexity": 4}
    return cb.CatBoost(SMALL | combining | params).fit(frame, target, CATEGORIES)
