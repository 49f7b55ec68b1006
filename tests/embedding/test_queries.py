"""polars and DuckDB give the bits of `predict`."""

import duckdb
import lightgbm
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import hornbeam as hb
from embedding.cases import NAMES, case


def in_polars(model, table, engine="streaming", **options):
    query = pl.from_arrow(table).lazy().with_columns(hb.polars.predict(model, **options))
    return query.collect(engine=engine)["prediction"].to_numpy()


def in_duckdb(model, table, query="SELECT score(t) FROM t", **options):
    with duckdb.connect() as connection:
        connection.execute("SET TimeZone = 'Asia/Tokyo'")
        connection.register("t", table)
        hb.duckdb.register(connection, "score", model, **options)
        return np.array([each for (each,) in connection.sql(query).fetchall()])


EACH_ENGINE = pytest.mark.parametrize("score", [in_polars, in_duckdb])


def test_the_default_model_uses_every_column():
    model = case("default").model
    assert min(model.importance().values()) > 0
    assert "time_of_day(placed)" in model.feature_names


@EACH_ENGINE
@pytest.mark.parametrize("name", NAMES)
def test_a_query_gives_pythons_bits(score, name):
    model, table = case(name)
    many = pa.concat_tables([table] * 20)
    assert_array_equal(score(model, many), np.concatenate([case(name).expected] * 20))
    assert len(score(model, table[:0])) == 0


@pytest.mark.parametrize("name", ["default", "classes"])
def test_an_eager_frame_and_its_groups(name):
    model, table = case(name)
    frame, expression = pl.from_arrow(table), hb.polars.predict(model)
    assert_array_equal(frame.select(expression)["prediction"], case(name).expected)
    assert_array_equal(frame.select(expression.over("member"))["prediction"], case(name).expected)
    assert_array_equal(in_polars(model, table, "in-memory"), case(name).expected)


def test_a_lazy_frame_reads_only_the_models_columns(tmp_path):
    model, table = case("imported")
    pl.from_arrow(table).write_parquet(tmp_path / "rows.parquet")
    query = pl.scan_parquet(tmp_path / "rows.parquet").select(hb.polars.predict(model))
    assert "PROJECT 3/8 COLUMNS" in query.explain()


@EACH_ENGINE
def test_names_match_as_they_do_for_predict(score):
    X = np.random.default_rng(0).standard_normal((200, 3))
    names = ["^a.*$", "b c", "*"]
    booster = lightgbm.train(
        {"verbose": -1}, lightgbm.Dataset(X, X.sum(axis=1), feature_name=names), 5
    )
    table = pa.table([X[:, 2], X[:, 0], X[:, 1], X[:, 0]], ["*\xa0", "other", "b c", names[0]])
    assert_array_equal(score(hb.convert(booster), table), hb.convert(booster).predict(X))
    nameless = hb.train(X, X.sum(axis=1), preset="plain", n_estimators=5)
    assert_array_equal(score(nameless, pa.table(list(X.T), ["c", "b", "a"])), nameless.predict(X))


@EACH_ENGINE
def test_an_offset_is_a_number_or_a_column(score):
    model, table = case("offset")
    renamed = table.rename_columns({"exposure": "years"})
    assert_array_equal(score(model, renamed, offset="years"), case("offset").expected)
    assert_array_equal(score(model, renamed, offset=0.5), model.predict(table, offset=0.5))
    with pytest.raises(Exception, match="an offset is required"):
        score(model, renamed)
    with pytest.raises(TypeError, match="offset must be a number or a column's name"):
        score(model, table, offset=np.zeros(len(table)))


@EACH_ENGINE
def test_a_mistake_is_named(score):
    model, table = case("default")
    with pytest.raises(Exception, match="needs the column 'city'"):
        score(model, table.drop_columns("city"))
    with pytest.raises(Exception, match="needs the columns 'city'"):
        score(model, table.select(["review"]))
    with pytest.raises(Exception, match="column 'member' holds the text"):
        score(model, table.drop_columns("member").append_column("member", table["review"]))
    with pytest.raises(TypeError, match=r"must be a hornbeam\.Model, not str"):
        score("model.hbm", table)


def test_duckdbs_own_types_and_structs():
    model, table = case("imported")
    struct = """{'city': city::cities, 'size (m²)': "size (m²)", 'shop.id': "shop.id"::UBIGINT}"""
    query = f"""CREATE TYPE cities AS ENUM (SELECT city FROM t WHERE city IS NOT NULL);
        SELECT score(CASE WHEN member THEN {struct} END) FROM t"""
    expected = np.where(table["member"], case("imported").expected, None)
    assert_array_equal(in_duckdb(model, table, query), expected)
    with pytest.raises(duckdb.Error, match=r"takes a whole row, as in SELECT score\(t\)"):
        in_duckdb(model, table, "SELECT score(member) FROM t")
    with pytest.raises(duckdb.Error, match=r"takes a whole row"):
        in_duckdb(model, table, "SELECT score(city, member) FROM t")


def test_a_row_of_nothing_but_gaps_is_scored():
    model, table = case("imported")
    empty = pa.table({name: pa.nulls(2, table.schema.field(name).type) for name in model.columns})
    for score in (in_polars, in_duckdb):
        assert_array_equal(score(model, empty), [model.predict_one([None] * 3)] * 2)
