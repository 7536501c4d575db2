"""The time from starting the packaged program, on a new data folder, to its first answer."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tools.package import lay_out
from tools.server import PASSWORD, firn_program
from tools.wire import WireSession

QUERY = "select 1"


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=11)


def time_server(program: Path, data: str) -> float:
    """Up to the answer, through a login. It leaves out the server's end."""
    command = [str(program), "serve", "--data", data, "--port", "0"]
    start = time.perf_counter()
    with subprocess.Popen(command, env={"FIRN_ADMIN_PASSWORD": PASSWORD}, stderr=subprocess.PIPE) as server:
        try:
            port = int(next(line for line in server.stderr or () if b"is serving" in line).split(b":")[-1])
            if WireSession(port).run(port, QUERY) != [["1"]]:
                raise RuntimeError(f"'{QUERY}' gave a wrong answer")
            return time.perf_counter() - start
        finally:
            server.terminate()


def time_shell(program: Path, data: str) -> float:
    start = time.perf_counter()
    subprocess.run([program, "sql", "--data", data, "-c", QUERY], env={}, check=True, capture_output=True)
    return time.perf_counter() - start


def run(options: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory(prefix="firn-") as folder:
        lay_out(firn_program(), Path(folder))
        for name, measure in (("firn serve", time_server), ("firn sql", time_shell)):
            program = Path(folder) / "bin/firn"
            times = [measure(program, tempfile.mkdtemp(dir=folder)) for _ in range(options.runs)]
            print(f"{name}: median {1000 * statistics.median(times):.0f} ms, best {1000 * min(times):.0f} ms")
    return True
