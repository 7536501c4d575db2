"""Decides whether Firn's answer is DuckDB's."""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

Row = tuple[Any, ...]

# Where DuckDB divides in floating point, Snowflake gives a decimal with at least this many places.
LEAST_QUOTIENT_SCALE = 6
FLOAT_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Answer:
    columns: list[str]
    rows: list[Row]


def cells_match(actual: Any, expected: Any, tolerance: float = 0) -> bool:
    """Equal; or, if `expected` is a float, within `tolerance` of it or it rounded at `actual`'s scale."""
    if actual is None or not isinstance(expected, float):
        return bool(actual == expected)
    if isinstance(actual, float):
        both_nan = math.isnan(actual) and math.isnan(expected)
        return both_nan or math.isclose(actual, expected, rel_tol=FLOAT_TOLERANCE, abs_tol=tolerance)
    if not isinstance(actual, (int, Decimal)):
        return False
    scale = max(LEAST_QUOTIENT_SCALE, -int(Decimal(actual).as_tuple().exponent))
    return abs(float(actual) - expected) <= max(0.5 * 10.0**-scale, tolerance) + FLOAT_TOLERANCE * abs(
        expected
    )


def first_mismatch(actual: list[Row], expected: list[Row], tolerance: float) -> str | None:
    for ours, theirs in zip(actual, expected, strict=True):
        if not all(cells_match(a, b, tolerance) for a, b in zip(ours, theirs, strict=True)):
            return f"{ours} where DuckDB has {theirs}"
    return None


def difference(
    actual: Answer, expected: Answer, ordered_by: tuple[str, ...], tolerance: float = 0
) -> str | None:
    """How the answers differ, if they do: in their rows, or in the order of the `ordered_by` columns."""
    if len(actual.columns) != len(expected.columns):
        return f"{len(actual.columns)} columns where DuckDB has {len(expected.columns)}"
    if len(actual.rows) != len(expected.rows):
        return f"{len(actual.rows)} rows where DuckDB has {len(expected.rows)}"

    # Exact columns first, so that rounding cannot sort the two sides differently.
    columns = sorted(
        range(len(expected.columns)), key=lambda at: any(isinstance(row[at], float) for row in expected.rows)
    )

    def canonical(rows: list[Row]) -> list[Row]:
        return sorted(rows, key=lambda row: [(row[at] is None, row[at]) for at in columns])

    if problem := first_mismatch(canonical(actual.rows), canonical(expected.rows), tolerance):
        return problem

    names = [name.lower() for name in expected.columns]
    keys = [names.index(name.lower()) for name in ordered_by]

    def sort_keys(rows: list[Row]) -> list[Row]:
        return [tuple(row[at] for at in keys) for row in rows]

    problem = first_mismatch(sort_keys(actual.rows), sort_keys(expected.rows), tolerance)
    return f"rows out of order: {problem}" if problem else None
