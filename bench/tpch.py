"""TPC-H's 22 queries, with data from tpchgen-cli and texts from DuckDB's extension."""

import argparse
import json
import re
import subprocess
from pathlib import Path

from bench.workload import Query, Workload, scaled_name
from tools.environments import python_of
from tools.workspace import cached_folder

# Runs in the "tpch" environment, whose DuckDB is the one that the extension was built for.
PRINT_QUERIES = """
import duckdb, json, pathlib, sysconfig
packages = pathlib.Path(sysconfig.get_path("purelib"))
[extension] = packages.glob("duckdb_extension_tpch/**/tpch.duckdb_extension")
duckdb.load_extension(str(extension))
print(json.dumps(duckdb.sql("select query_nr, query from tpch_queries() order by 1").fetchall()))
"""


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sf", type=float, default=1, help="the scale factor; 1 is about 1 GB of text")


def make_query(number: int, text: str) -> Query:
    # Snowflake's SUBSTRING takes commas only.
    text = re.sub(r"(?i)substring\((\w+) from (\d+) for (\d+)\)", r"substring(\1, \2, \3)", text).strip(
        "; \n"
    )
    order = re.search(r"(?is)\border by\b(.*?)(\blimit\b.*)?$", text)
    keys = [key.split()[0] for key in order[1].split(",")] if order else []
    return Query(str(number), text, tuple(keys))


def prepare(options: argparse.Namespace) -> Workload:
    python = python_of("tpch")
    name = scaled_name("tpch", options.sf)

    def generate(folder: Path) -> None:
        print(f"Generating {name} in {folder}.", flush=True)
        generator = python.with_name("tpchgen-cli")
        subprocess.run([generator, "parquet", "-s", str(options.sf), "--output-dir", folder], check=True)
        (folder / "queries.json").write_bytes(subprocess.check_output([python, "-c", PRINT_QUERIES]))

    folder = cached_folder(f"bench/{python.parent.parent.name}/{name}", generate)
    tables = {file.stem: file for file in sorted(folder.glob("*.parquet"))}
    queries = [make_query(*entry) for entry in json.loads((folder / "queries.json").read_text())]
    return Workload(name, folder, tables, queries)
