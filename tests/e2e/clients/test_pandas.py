"""Data frames in and out. test_driver_4.py reruns this with driver 4."""

from datetime import date
from decimal import Decimal

import pandas
import pytest
from snowflake.connector.pandas_tools import write_pandas


def frame_of(connection, text):
    return connection.cursor().execute(text).fetch_pandas_all()


def test_a_result_becomes_a_frame(connection):
    frame = frame_of(
        connection,
        "select seq8() n, (n / 4)::number(10, 2) q, iff(n = 1, null, 'row ' || n) s, n % 2 = 0 even,"
        " '2024-02-29 12:00:00.5'::timestamp_ntz wall, '2024-02-29 12:00 +05:30'::timestamp_ltz instant"
        " from table(generator(rowcount => 100000)) order by n",
    )
    assert frame["N"].tolist() == list(range(100_000))
    assert frame["S"].isna().sum() == 1
    moments = [pandas.Timestamp("2024-02-29 12:00:00.5"), pandas.Timestamp("2024-02-29 06:30Z")]
    assert frame.iloc[-1].tolist() == [99_999, 24_999.75, "row 99999", False, *moments]
    assert list(frame_of(connection, "select 1 a, 'b' b where false").columns) == ["A", "B"]


def test_a_frame_becomes_a_table(connection, sql):
    wall = pandas.Timestamp("1969-12-31 23:59:58.123456")
    frame = pandas.DataFrame(
        {
            "id": [1, 2],
            "Odd name": ['a "b"\n雪', None],
            "ratio": [0.1, None],
            "price": [Decimal("1.25"), None],
            "open": [True, False],
            "day": [date(1969, 12, 31), None],
            "wall": [wall, None],
            "instant": [pandas.Timestamp("2024-02-29 12:00+05:30"), None],
            "raw": [b"\x00\xff", None],
            "tags": [["x", "y"], None],
        }
    )
    assert write_pandas(connection, frame, "t", auto_create_table=True, use_logical_type=True)[:3] == (
        True,
        1,
        2,
    )
    first, second = sql('select * replace (to_json("tags") as "tags") from "t" order by 1')
    assert list(first[:7]) == frame.iloc[0].tolist()[:7]
    assert first[8:] == (b"\x00\xff", '["x","y"]')
    assert pandas.Timestamp(first[7]) == frame["instant"][0]
    assert second == (2, None, None, None, False, None, None, None, None, None)


@pytest.mark.parametrize("options", [{}, {"bulk_upload_chunks": True}, {"use_vectorized_scanner": True}])
def test_appending_in_chunks_and_overwriting(connection, sql, options):
    sql("create table t (n int, note varchar default 'none')")
    frame = pandas.DataFrame({"N": [7] * 10})
    for _ in range(2):
        assert write_pandas(connection, frame, "T", chunk_size=4, **options)[:3] == (True, 3, 10)
    assert sql("select count(*), sum(n), max(note) from t") == [(20, 140, "none")]
    for creates in (False, True):
        write_pandas(connection, frame[:3], "T", overwrite=True, auto_create_table=creates, **options)
        assert sql("select count(*) from t") == [(3,)]
    assert sql("select * from t limit 1") == [(7,)]
