"""TPC-DS's 99 queries, with data and texts from DuckDB's extension."""

import argparse
import json
import subprocess
from pathlib import Path

from bench.workload import Query, Workload, scaled_name
from tools.environments import python_of
from tools.workspace import cached_folder

# Runs in the "tpcds" environment, whose DuckDB is the one that the extension was built for.
GENERATE = """
import duckdb, json, pathlib, sys, sysconfig
packages = pathlib.Path(sysconfig.get_path("purelib"))
[extension] = packages.glob("duckdb_extension_tpcds/**/tpcds.duckdb_extension")
folder = pathlib.Path(sys.argv[1])
duckdb.load_extension(str(extension))
duckdb.execute(f"set enable_progress_bar = false; call dsdgen(sf = {sys.argv[2]})")
for (table,) in duckdb.sql("show tables").fetchall():
    duckdb.table(table).write_parquet(str(folder / f"{table}.parquet"))
queries = duckdb.sql("select query_nr, query from tpcds_queries() order by 1").fetchall()
(folder / "queries.json").write_text(json.dumps(queries))
"""


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sf", type=float, default=1, help="the scale factor; 1 is about 1 GB of text")


def prepare(options: argparse.Namespace) -> Workload:
    python = python_of("tpcds")
    name = scaled_name("tpcds", options.sf)

    def generate(folder: Path) -> None:
        print(f"Generating {name} in {folder}.", flush=True)
        subprocess.run([python, "-c", GENERATE, folder, str(options.sf)], check=True)

    folder = cached_folder(f"bench/{python.parent.parent.name}/{name}", generate)
    tables = {file.stem: file for file in sorted(folder.glob("*.parquet"))}
    texts = json.loads((folder / "queries.json").read_text())
    return Workload(name, folder, tables, [Query(str(number), text.strip("; \n")) for number, text in texts])
