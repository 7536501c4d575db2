"""What a benchmark gives the runner."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Rounding:
    """Why a query's decimals differ from DuckDB's floats, and by how much at most."""

    reason: str
    tolerance: float


@dataclass(frozen=True)
class Query:
    name: str
    sql: str
    """Valid in both engines."""
    ordered_by: tuple[str, ...] = ()
    """The result columns that it sorts on. Rows that tie on them may come in any order."""
    rounding: Rounding | None = None


@dataclass(frozen=True)
class Workload:
    name: str
    """Says the size too, and is a valid database name."""
    folder: Path
    """In the cache. The runner keeps what it derives from the tables here."""
    tables: dict[str, Path]
    """A Parquet file for each table, whose schema becomes the table's."""
    queries: list[Query]


def scaled_name(benchmark: str, scale_factor: float) -> str:
    digits = format(scale_factor, "f").rstrip("0").rstrip(".")
    return f"{benchmark}_sf{digits.replace('.', '_')}"
