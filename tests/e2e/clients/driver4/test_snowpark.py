"""Snowpark DataFrames."""

import json
from datetime import date
from decimal import Decimal

import pandas
import pytest
from snowflake.snowpark import Session, Window
from snowflake.snowpark import functions as f
from snowflake.snowpark.types import IntegerType, StringType, StructField, StructType


@pytest.fixture
def session(server, connection):
    with Session.builder.configs(server.login() | {"database": connection.database}).create() as opened:
        yield opened


@pytest.fixture
def stays(session):
    rows = [(1, date(2024, 3, 1), Decimal("1.50")), (1, date(2024, 3, 2), Decimal("2.25")), (2, None, None)]
    return session.create_dataframe(rows, ["hut", "night", "paid"])


def values(frame):
    return [tuple(row) for row in frame.collect()]


def test_a_job_joins_and_saves_a_table(session, stays, sql):
    huts = session.create_dataframe([(1, "Col"), (2, "Ridge"), (3, "Top")], ["hut", "name"])
    huts.write.save_as_table("huts")
    totals = (
        session.table("huts")
        .join(stays, "hut", "left")
        .group_by("name")
        .agg(f.count("night").alias("nights"), f.sum("paid").alias("paid"))
        .filter(f.col("name") != "Top")
    )
    for mode in ("errorifexists", "truncate", "overwrite", "append"):
        totals.write.save_as_table("totals", mode=mode)
    assert (
        sql("select * from totals order by 1") == [("Col", 2, Decimal("3.75"))] * 2 + [("Ridge", 0, None)] * 2
    )


def test_transformations(session, stays):
    running = f.sum("paid").over(Window.partition_by("hut").order_by("night"))
    assert values(stays.dropna().select(running.alias("r")).sort("r")) == [
        (Decimal("1.5"),),
        (Decimal("3.75"),),
    ]
    assert values(stays.select("hut").distinct().union_all(session.range(7, 9)).sort("hut").limit(3)) == [
        (1,),
        (2,),
        (7,),
    ]
    assert values(stays.select("hut", "paid").pivot("hut", [1, 2]).max("paid")) == [(Decimal("2.25"), None)]
    assert stays.cache_result().count() == len(stays.collect_nowait().result()) == 3
    assert [field.name for field in stays.schema.fields] == ["HUT", "NIGHT", "PAID"]
    assert dict(values(stays.describe("hut")))["max"] == 2

    nested = session.create_dataframe([({"a": [1, 2]},)], ["doc"])
    assert [
        json.loads(row[0]) for row in nested.select(f.explode(f.col("doc")["a"].cast("array"))).collect()
    ] == [1, 2]


def test_a_table_is_changed(session, stays):
    stays.write.save_as_table("stays")
    table = session.table("stays")
    assert table.update({"paid": 0}, table["paid"].is_null()).rows_updated == 1
    source = session.create_dataframe([(2,), (3,)], ["id"])
    clauses = [f.when_matched().delete(), f.when_not_matched().insert({"hut": source["id"]})]
    merged = table.merge(source, table["hut"] == source["id"], clauses)
    assert (merged.rows_deleted, merged.rows_inserted, table.delete(table["hut"] == 1).rows_deleted) == (
        1,
        1,
        2,
    )
    table.create_or_replace_view("remaining")
    assert values(session.table("remaining")) == [(3, None, None)]


def test_local_data_and_files(session, tmp_path):
    many = session.create_dataframe([(n, f"row {n}") for n in range(1000)], ["n", "s"])
    assert many.sort("n").to_pandas()["N"].tolist() == list(range(1000))
    assert values(session.create_dataframe(pandas.DataFrame({"N": [1, 2]})).sort("n")) == [(1,), (2,)]

    (tmp_path / "huts.csv").write_text("1,Col\n2,Ridge\n")
    stage = session.get_session_stage()
    session.file.put(str(tmp_path / "huts.csv"), stage)
    schema = StructType([StructField("hut", IntegerType()), StructField("name", StringType())])
    huts = session.read.schema(schema).csv(f"{stage}/huts.csv")
    huts.write.parquet(f"{stage}/out/", header=True)
    assert values(session.read.parquet(f"{stage}/out/").sort("hut")) == [(1, "Col"), (2, "Ridge")]
