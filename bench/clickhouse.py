"""ClickHouse as a peer. It runs in a process and an environment of its own, and times itself there."""

import pickle
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.answers import Answer
from bench.workload import Workload
from tools.environments import python_of
from tools.workspace import CACHE, cached_folder

SERVE = """
import pickle, sys, time, chdb.session, pyarrow
session = chdb.session.Session(sys.argv[1])
while sys.stdin.buffer.peek(1):
    sql = pickle.load(sys.stdin.buffer)
    start = time.perf_counter()
    data = session.query(sql, "Arrow").bytes()
    seconds = time.perf_counter() - start
    table = pyarrow.ipc.open_file(data).read_all() if data else pyarrow.table({})
    rows = list(zip(*(column.to_pylist() for column in table.columns)))
    pickle.dump((seconds, table.column_names, rows), sys.stdout.buffer)
    sys.stdout.buffer.flush()
"""


class ClickHouse:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self._requests, self._replies = process.stdin, process.stdout

    def timed(self, sql: str, seconds: list[float]) -> Answer:
        pickle.dump(sql, self._requests)
        self._requests.flush()
        took, columns, rows = pickle.load(self._replies)
        seconds.append(took)
        return Answer(columns, rows)

    def run(self, sql: str) -> Answer:
        return self.timed(sql, [])


@contextmanager
def opened(folder: Path) -> Iterator[ClickHouse]:
    command: list[str | Path] = [python_of("clickhouse"), "-c", SERVE, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield ClickHouse(process)


@contextmanager
def clickhouse_with(workload: Workload, threads: int) -> Iterator[ClickHouse]:
    """The tables are MergeTrees in the files' own order, as the other engines have them."""

    def load(folder: Path) -> None:
        with opened(folder / "tables") as peer:
            peer.run("create database bench")
            peer.run("set schema_inference_make_columns_nullable = 'auto', max_insert_threads = 1")
            for table, file in workload.tables.items():
                peer.run(
                    f"create table bench.{table} engine = MergeTree order by tuple()"
                    f" as select * from file('{file}', Parquet)"
                )
                peer.run(f"optimize table bench.{table} final")

    name = workload.folder.relative_to(CACHE) / python_of("clickhouse").parent.parent.name
    with opened(cached_folder(str(name), load) / "tables") as peer:
        peer.run("use bench")
        # The condition cache is a reuse of earlier results.
        peer.run(f"set max_threads = {threads}, use_query_condition_cache = 0")
        yield peer
