import json
from dataclasses import fields

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import hornbeam as hb
from cli.houses import QUICK
from hornbeam.params import Params
from transforms.posts import posts

PARAMS = {"preset": "plain", "n_estimators": 8, "learning_rate": 0.5}


def claims(name="data.csv", rows=200, seed=0):
    rng = np.random.default_rng(seed)
    age, size = rng.uniform(18, 80, rows), rng.integers(0, 5, rows)
    frame = pl.DataFrame({"age": age, "size": size, "a, b": rng.choice(["p", "q"], rows)})
    frame = frame.with_columns(
        y=age / 10 + size + rng.random(rows),
        late=age + 20 * rng.standard_normal(rows) > 50,
        grade=pl.Series(np.array(["low", "mid", "high"])[(size + rng.integers(0, 2, rows)) // 2]),
        count=rng.poisson(1 + size),
        w=rng.uniform(0.5, 2, rows),
        shift=rng.uniform(-1, 0, rows),
        query=rng.integers(0, 25, rows),
    )
    frame.write_csv(name)
    return frame


def train(hornbeam, *flags):
    return json.loads(hornbeam("train", "data.csv", "-o", "m", "--json", *QUICK, *flags))


@pytest.mark.parametrize(
    ("flags", "arguments"),
    [
        (
            "-t y --max-bins exact --symmetric --reg-lambda 0",
            {"max_bins": "exact", "symmetric": True, "reg_lambda": 0},
        ),
        (
            "-t y --categorical size,QUERY --max-bins 9",
            {"categorical": ["size", "query"], "max_bins": 9},
        ),
        (
            "-t y --monotone age=1,size=-1 --monotone w=1",
            {"monotone": {"age": 1, "size": -1, "w": 1}},
        ),
        (
            "-t y --interactions age,w --interactions size",
            {"interactions": [["age", "w"], ["size"]]},
        ),
        (
            "-t y --loss quantile([0.1,0.9]) --initial-margin 1,2",
            {"loss": "quantile([0.1,0.9])", "initial_margin": [1, 2]},
        ),
        ("-t late --class-weight true=5", {"y": "late", "class_weight": {True: 5}}),
        (
            "-t grade --class-weight low=2,mid=0.5",
            {"y": "grade", "class_weight": {"low": 2, "mid": 0.5}},
        ),
        ("-t grade --class-weight balanced", {"y": "grade", "class_weight": "balanced"}),
        (
            "-t size --categorical size --class-weight 3=2",
            {"y": "size", "loss": "log_loss", "class_weight": {3: 2}, "categorical": []},
        ),
        ("-t y -t w", {"y": ["y", "w"]}),
        ("-t y,late --loss cox", {"y": ["y", "late"], "loss": "cox"}),
        ("-t y,late --loss aft", {"y": ["y", "late"], "loss": "aft"}),
        (
            "-t count --loss poisson --weight w --offset shift",
            {"y": "count", "loss": "poisson", "sample_weight": "w", "offset": "shift"},
        ),
        (
            "-t size --loss lambdarank --group query",
            {"y": "size", "loss": "lambdarank", "group": "query"},
        ),
    ],
)
def test_flags_make_the_file_that_python_makes(flags, arguments, hornbeam):
    frame = claims()
    report = train(hornbeam, *flags.split())
    assert hb.load("m").to_bytes() == hb.train(frame, **{"y": "y"} | arguments | PARAMS).to_bytes()
    assert report["held_out"]["scores"]


def test_every_parameter_has_a_flag(hornbeam):
    text = hornbeam("train", "--help")
    assert all(f"--{each.name.replace('_', '-')} " in text for each in fields(Params))
    assert "`" not in text


def test_the_report_in_words(hornbeam):
    claims()
    text = hornbeam("train", "data.csv", "-t", "y", "-o", "m", "--ignore", "a, b", *QUICK)
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert {"size number 0 to 4", "grade category 3 labels: high, low, mid"} <= set(lines)
    assert {"late boolean 0 to 1", "Left out: a, b", "model constant guess"} <= set(lines)
    assert lines[lines.index("Top columns, by share of the gain") + 1].startswith("age")
    assert "a, b" not in hb.load("m").columns


def test_the_score_of_noise_is_no_better_than_a_constant(hornbeam):
    claims()
    held_out = train(hornbeam, "-t", "w", "--max-depth", 12)["held_out"]
    assert held_out["rows"] == 40
    assert held_out["scores"]["rmse"]["model"] > held_out["scores"]["rmse"]["constant"]


def test_a_group_is_held_out_whole(hornbeam):
    query = np.arange(500) // 10
    effect = np.random.default_rng(1).standard_normal(50)[query]
    frame = pl.DataFrame({"query": query, "y": effect})
    frame.with_columns(twin=pl.format("query {}", "query")).write_csv("data.csv")
    parted = train(hornbeam, "-t", "y")["held_out"]["scores"]["rmse"]
    whole = train(hornbeam, "-t", "y", "--group", "query")["held_out"]["scores"]["rmse"]
    assert parted["model"] < 0.3 * parted["constant"]
    assert whole["model"] > 0.7 * whole["constant"]


def test_a_class_of_one_row_is_never_held_out(hornbeam):
    rare = [f"rare {number}" for number in range(15)]
    pl.DataFrame({"x": range(60), "y": ["usual"] * 45 + rare}).write_csv("data.csv")
    assert 0 < train(hornbeam, "-t", "y")["held_out"]["rows"] < 12


def test_a_held_out_file_is_scored_and_never_trained_on(hornbeam):
    frame, test = claims(), claims("test.csv", 50, seed=1)
    report = train(hornbeam, "-t", "y", "--held-out", "test.csv")
    model = hb.train(frame, "y", **PARAMS)
    assert hb.load("m").to_bytes() == model.to_bytes()
    guesses = {"model": model.predict(test), "constant": [frame["y"].mean()] * 50}
    expected = {k: metrics.root_mean_squared_error(test["y"], x) for k, x in guesses.items()}
    assert report["held_out"]["scores"]["rmse"] == pytest.approx(expected)


def test_an_eval_set_and_an_initial_model(hornbeam):
    frame, test = claims(), claims("test.csv", 50, seed=1)
    train(hornbeam, "-t", "grade", "--offset", "shift", "--eval-set", "test.csv", "--metric", "auc")
    first = hb.train(frame, "grade", offset="shift", eval_set=test, metric="auc", **PARAMS)
    assert hb.load("m").history == first.history
    train(hornbeam, "-t", "grade", "--init-model", "m")
    assert (
        hb.load("m").to_bytes() == hb.train(frame, "grade", init_model=first, **PARAMS).to_bytes()
    )


def test_evaluate_agrees_with_scikit_learn(hornbeam):
    frame, test = claims(), claims("test.csv", 50, seed=1)
    model = hb.train(frame.drop("w"), "late", **PARAMS)
    model.save("m")
    spelled = pl.when("late").then(pl.lit("Yes")).otherwise(pl.lit("no"))
    test.with_columns(late=spelled).write_csv("test.csv")
    result = hornbeam("evaluate", "m", "test.csv", "-t", "late", "--weight", "w", "--json")
    scores, chances = json.loads(result)["scores"], model.predict(test)
    y, weights = test["late"].to_numpy(), {"sample_weight": test["w"].to_numpy()}
    assert {name: pair["model"] for name, pair in scores.items()} == pytest.approx(
        {
            "log_loss": metrics.log_loss(y, chances, **weights),
            "accuracy": metrics.accuracy_score(y, chances > 0.5, **weights),
            "auc": metrics.roc_auc_score(y, chances, **weights),
        }
    )
    share = np.average(y, weights=test["w"])
    assert scores["accuracy"]["constant"] == pytest.approx(max(share, 1 - share))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "Missing option '--target'"),
        ("-t agee", "no column 'agee'; the nearest is 'age'"),
        ("-t y --ignore nothing", "no column 'nothing'"),
        ("-t y --max-dept 3", "--max-depth"),
        ("-t y --max-depth deep", "Invalid value for '--max-depth'"),
        ("-t y --subsample 2", "subsample must be a number above 0"),
        ("-t y --monotone age", "--monotone takes COLUMN=1|-1"),
        ("-t y --weight y", "different columns"),
        ("-t shift --loss poisson", "line 2 of data.csv"),
        ("-t y --held-out absent.csv", "absent.csv: No such file"),
        ("-t y -o data.csv", "would replace an input"),
        ("-t y -o absent/m", "a folder that exists"),
    ],
)
def test_a_mistake_is_one_line_and_keeps_the_old_model(flags, cause, hornbeam, tmp_path):
    claims()
    (tmp_path / "m").write_text("old")
    assert cause in hornbeam.refusal("train", "data.csv", "-o", "m", *flags.split())
    assert (tmp_path / "m").read_text() == "old"


@pytest.mark.parametrize("text", ["REVIEW", "auto"])
def test_text_and_derived_features(hornbeam, text):
    frame, fresh = (pl.from_pandas(posts(seed=seed)).drop("grade") for seed in (0, 1))
    frame.write_csv("data.csv")
    fresh.write_csv("fresh.csv")
    flags = ["--text", text, "--derived-features", "calendar,linear", "--held-out", "fresh.csv"]
    report = train(hornbeam, "-t", "y", *flags)
    assert (report["columns"][0]["kind"], "labels" in report["columns"][0]) == ("text", False)
    model = hb.load("m")
    assert {"text(review)", "weekday(start)"} <= set(model.feature_names)
    hornbeam("predict", "m", "fresh.csv", "-o", "scores.parquet")
    np.testing.assert_array_equal(pl.read_parquet("scores.parquet")[:, -1], model.predict(fresh))
    assert "--text" in hornbeam.attempt("train", "data.csv", "-t", "y", "-o", "m", *QUICK).err


def test_time_holds_out_the_latest_rows(hornbeam):
    frame = claims()
    report = train(hornbeam, "-t", "y", "--time", "AGE", "--metric", "mae")["held_out"]
    earlier, later = frame.sort("age")[:160], frame.sort("age")[160:]
    errors = hb.train(earlier, "y", **PARAMS).predict(later) - later["y"].to_numpy()
    assert (report["rows"], report["latest"]) == (40, True)
    assert report["scores"]["mae"]["model"] == pytest.approx(np.abs(errors).mean())


@pytest.mark.parametrize("flags", [["--categorical", "review"], ["--preset", "best"]])
def test_a_held_out_file_is_read_as_the_model_reads_it(hornbeam, flags):
    frame = pl.from_pandas(posts()[["review", "age", "y"]]).drop_nulls()
    frame.write_csv("data.csv")
    report = train(hornbeam, "-t", "y", "--held-out", "data.csv", "--metric", "mae", *flags)
    errors = hb.load("m").predict(frame) - frame["y"].to_numpy()
    assert report["held_out"]["scores"]["mae"]["model"] == pytest.approx(np.abs(errors).mean())


@pytest.mark.parametrize(("spelling", "warns"), [("-999", True), ("unknown", False)])
def test_a_number_that_means_missing_is_not_forgotten_silently(hornbeam, spelling, warns):
    rows = "".join(f"{spelling if row % 5 == 0 else row},{row % 7}\n" for row in range(60))
    flags = ("-t", "y", "-o", "m", "--missing", spelling, "--no-score", "--preset", "plain")
    outcome = hornbeam.attempt("train", "-", *flags, stdin=f"x,y\n{rows}".encode())
    assert outcome.status == 0
    assert (f"give --missing {spelling} to each command" in outcome.err) == warns
