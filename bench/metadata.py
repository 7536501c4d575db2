"""Whether a query, a commit and a clone cost more on a table of many micro-partitions."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tools.server import Server

SMALL = 10
LOADERS = 32
WARM_UP = 3
LIMIT = 3.0


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--files", type=int, default=100_000, help="micro-partitions in the large table")
    parser.add_argument("--runs", type=int, default=100, help="of each statement on each table")


def create(server: Server, cursor: Any, files: int) -> None:
    """The server writes one row to a file and flushes each, so many sessions share the wait."""
    share = -(-files // LOADERS)

    def insert(first: int) -> None:
        with server.connect(database="metadata") as connection:
            connection.cursor().execute(
                f"insert into t{files} select id, id * 2 from (select {first} + seq8() as id "
                f"from table(generator(rowcount => {min(share, files - first)})))"
            )

    cursor.execute(f"create table t{files} (id int, amount int)")
    with ThreadPoolExecutor(LOADERS) as pool:
        list(pool.map(insert, range(0, files, share)))
    plan = cursor.execute(f"explain select amount from t{files} where id = 5").fetchall()
    scan = next(row for row in plan if row[3] == "TableScan")
    if scan[7:9] != (files, 1):
        raise RuntimeError(f"The query should read 1 of {files} files, and reads {scan[8]} of {scan[7]}.")


def query(cursor: Any, files: int, _: int) -> None:
    rows = cursor.execute(f"select amount from t{files} where id = {files // 2}").fetchall()
    if rows != [(files // 2 * 2,)]:
        raise RuntimeError(f"The query on {files} files gave {rows}.")


def clone(cursor: Any, files: int, run: int) -> None:
    cursor.execute(f"create table c{files}_{run} clone t{files}")


def commit(cursor: Any, files: int, run: int) -> None:
    """Into a clone, so that the table being measured has not grown."""
    cursor.execute(f"insert into c{files}_{run} values (-1, 0)")


def median_millis(
    step: Callable[[Any, int, int], None], cursor: Any, sizes: list[int], runs: int
) -> list[float]:
    """The tables take turns, so that a noisy machine treats them alike."""
    seconds: list[list[float]] = [[] for _ in sizes]
    for run in range(WARM_UP + runs):
        for files, times in zip(sizes, seconds, strict=True):
            start = time.perf_counter()
            step(cursor, files, run)
            times.append(time.perf_counter() - start)
    return [1000 * statistics.median(times[WARM_UP:]) for times in seconds]


def run(options: argparse.Namespace) -> bool:
    """Whether every ratio is under the limit."""
    sizes = [SMALL, options.files]
    with (
        tempfile.TemporaryDirectory(prefix="firn-") as folder,
        Server(Path(folder), "--file-rows", 1, "--threads", LOADERS) as server,
        server.connect() as connection,
    ):
        cursor = connection.cursor()
        cursor.execute("create database metadata")
        cursor.execute("alter session set use_cached_result = false")
        start = time.perf_counter()
        for files in sizes:
            create(server, cursor, files)
        print(f"Set-up took {time.perf_counter() - start:.0f} s. Median milliseconds of {options.runs} runs:")
        print(f"{'':<8}" + "".join(f"{files:>10,} files" for files in sizes) + f"{'ratio':>8}")
        ratios = []
        for step in (query, clone, commit):
            small, large = median_millis(step, cursor, sizes, options.runs)
            ratios.append(large / small)
            print(f"{step.__name__:<8}{small:>16.2f}{large:>16.2f}{ratios[-1]:>8.2f}", flush=True)
    return max(ratios) < LIMIT
