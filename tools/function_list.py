"""Writes docs/functions.md from SHOW FUNCTIONS: `./dev python -m tools.function_list`."""

import tempfile
import textwrap
from pathlib import Path
from typing import Any

from tools.server import Server
from tools.workspace import ROOT

PAGE = ROOT / "docs/functions.md"
INTRODUCTION = """\
# Functions

Firn has {count} built-in functions, counting each alias. Those that Snowflake has take the arguments that it
documents; [differences](differences.md) lists the exceptions.
Aggregates also work as window functions. The table functions of `INFORMATION_SCHEMA` are not listed.

This page is written from `SHOW FUNCTIONS` by `./dev python -m tools.function_list`.
"""


def builtins(connection: Any) -> list[dict[str, Any]]:
    cursor = connection.cursor().execute("show functions")
    columns = [column.name for column in cursor.description]
    rows = (dict(zip(columns, row, strict=True)) for row in cursor)
    return [row for row in rows if row["is_builtin"] == "Y"]


def page_for(functions: list[dict[str, Any]]) -> str:
    families: dict[str, list[str]] = {}
    for function in functions:
        families.setdefault(function["description"], []).append(f"`{function['name']}`")
    sections = [
        f"## {family}\n\n{textwrap.fill(' '.join(names), 120)}\n"
        for family, names in sorted(families.items())
    ]
    return "\n".join([INTRODUCTION.format(count=len(functions)), *sections])


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder)) as server,
        server.connect() as connection,
    ):
        PAGE.write_text(page_for(builtins(connection)))


if __name__ == "__main__":
    main()
