"""Spark gives the bits of `predict`."""

import os
import sys
from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pyspark import cloudpickle
from pyspark.sql import SparkSession, functions

import hornbeam as hb
from answers import example
from embedding.cases import NAMES, case
from hornbeam.formats import native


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


def test_a_process_opens_the_model_once_for_all_its_tasks(spark, monkeypatch):
    model, table = case("default")
    model = model.with_metadata({"opened": "never"})
    monkeypatch.setattr(functions, "arrow_udf", make_udf := Mock(wraps=functions.arrow_udf))
    hb.spark.predict(model, spark.createDataFrame(table))
    sent = cloudpickle.dumps(make_udf.call_args.args[0])
    monkeypatch.setattr(native, "read", read := Mock(wraps=native.read))
    for _ in range(3):
        found = cloudpickle.loads(sent)(*(table[name].chunk(0) for name in model.columns))
        assert_array_equal(found, case("default").expected)
    assert read.call_count == 1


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
