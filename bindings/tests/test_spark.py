"""Spark gives the bits of `predict`."""

import os
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pyspark.sql import SparkSession, functions

import hornbeam as hb
from answers import example
from embedding.cases import NAMES, case


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {
        "spark.ui.enabled": "false",
        "spark.sql.session.timeZone": "Asia/Tokyo",
        "spark.sql.execution.arrow.maxRecordsPerBatch": 64,
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
        yield session


@pytest.mark.parametrize("name", NAMES)
def test_a_frame_gains_pythons_bits(spark, name):
    model, table = case(name)
    frame = spark.createDataFrame(table.append_column("at", [np.arange(len(table))]))
    scored = hb.spark.predict(model, frame.repartition(4))
    assert scored.columns == [*frame.columns, "prediction"]
    found = [row.prediction for row in scored.sort("at").select("prediction").collect()]
    assert_array_equal(found, case(name).expected)


def test_a_process_opens_the_model_once(spark):
    model, table = case("default")

    def count_openings(_):
        from hornbeam.spark import _open

        return list(_open.cache_info()[:2])

    def counts_after_scoring():
        frame = hb.spark.predict(model, spark.createDataFrame(table).repartition(8))
        counter = functions.udf(count_openings, "array<int>", useArrow=True)
        return np.array(frame.select(counter("prediction")).collect()).max(axis=(0, 1))

    (hits, misses), (later_hits, later_misses) = counts_after_scoring(), counts_after_scoring()
    assert later_hits > hits
    assert misses <= later_misses <= len(NAMES)


def test_a_mistake_is_named_before_any_job_starts(spark):
    model, table = case("default")
    frame = spark.createDataFrame(table)
    with pytest.raises(ValueError, match="needs the column 'city'"):
        hb.spark.predict(model, frame.drop("city"))
    with pytest.raises(ValueError, match="has a column 'prediction' already"):
        hb.spark.predict(model, hb.spark.predict(model, frame))
    with pytest.raises(ValueError, match="an offset is required"):
        hb.spark.predict(case("offset").model, frame.drop("exposure"))
    with pytest.raises(TypeError, match="must be a Spark DataFrame, not Table"):
        hb.spark.predict(model, table)
    with pytest.warns(UserWarning, match="'placed' has times without a zone"):
        hb.spark.predict(model, frame.withColumn("placed", frame.placed.cast("timestamp_ntz")))
    with pytest.warns(UserWarning, match="'due' has times with a zone"):
        hb.spark.predict(model, frame.withColumn("due", frame.due.cast("timestamp")))


def test_the_manuals_example(spark, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(example("python") + example("pyspark"), {})
    assert str(hb.load("late.hbm").predict_one(["UA", 1400]))[:8] in capsys.readouterr().out
