"""The benchmark must not call a wrong answer right."""

from decimal import Decimal

import pytest

from bench.answers import Answer, cells_match, difference
from bench.tpcds import sort_columns


@pytest.mark.parametrize(
    ("actual", "expected", "same"),
    [
        (Decimal("0.666667"), 2 / 3, True),
        (Decimal("0.666666"), 2 / 3, False),
        (Decimal("0.66666700"), 2 / 3, False),
        (Decimal("0.67"), 2 / 3, False),
        (1, 2 / 3, False),
        (Decimal("1.50"), Decimal("1.5000"), True),
        (Decimal("123456789012345.01"), Decimal("123456789012345.02"), False),
        (None, 0.0, False),
        (0, None, False),
        ("1.0", 1.0, False),
    ],
)
def test_cells(actual, expected, same):
    assert cells_match(actual, expected) == same


def test_a_tolerance_is_for_floats_only():
    assert cells_match(Decimal("0.66667"), 2 / 3, 5e-6)
    assert not cells_match(Decimal("0.66666"), 2 / 3, 5e-6)
    assert not cells_match(Decimal("0.666667"), Decimal("0.666666"), 5e-6)


def test_sort_columns_stop_at_an_expression():
    sql = "select rank() over (order by c) from t order by t.a desc nulls first, 2, a - c, c limit 9"
    assert sort_columns(sql, ["A", "b", "c"]) == ("A", "b")


def test_only_tied_rows_may_swap():
    def compare(rows):
        return difference(
            Answer(["K", "V"], rows), Answer(["k", "v"], [(1, "a"), (1, None), (2, "c")]), ("k",)
        )

    assert compare([(1, None), (1, "a"), (2, "c")]) is None
    assert "out of order" in compare([(2, "c"), (1, "a"), (1, None)])
    assert "where DuckDB has" in compare([(1, "a"), (1, "a"), (2, "c")])
    assert "2 rows" in compare([(1, "a"), (1, None)])
