"""The Node.js, Go and JDBC drivers, each through tests in its own language. Run by `./dev test --all`."""

import os
import subprocess
from pathlib import Path

import pytest

from tools import drivers
from tools.server import PASSWORD, USER

HERE = Path(__file__).parent

pytestmark = pytest.mark.other_toolchains


@pytest.fixture
def run(server, connection, tmp_path):
    """`run(*command, **variables)` gives the output of a program that is pointed at a new database."""

    def run(*command, **variables):
        settings = {
            "FIRN_PORT": str(server.port),
            "FIRN_USER": USER,
            "FIRN_PASSWORD": PASSWORD,
            "FIRN_DATABASE": connection.database,
            "FIRN_SCRATCH": str(tmp_path),
        }
        environment = os.environ | settings | variables
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=900, check=False
        )
        if done.returncode != 0:
            pytest.fail(done.stdout + done.stderr, pytrace=False)
        return done.stdout

    return run


def test_node(run):
    modules = drivers.node_modules(HERE / "node/package.json")
    command = [drivers.program("node"), "--test-reporter=tap", HERE / "node/driver.test.js"]
    assert "\n# pass 7\n" in run(*command, NODE_PATH=str(modules))


def test_go(run):
    assert run(drivers.go_tests(HERE / "go"), "-test.timeout=5m").endswith("PASS\n")


def test_jdbc(run):
    tests = ["everyType", "batches", "manyChunks", "errorsAndCancellation", "putAndGet", "metadata"]
    options = ["--add-opens=java.base/java.nio=ALL-UNNAMED", "-Duser.timezone=UTC", "-cp", drivers.jdbc_jar()]
    output = run(drivers.program("java"), *options, HERE / "jdbc/DriverTest.java", *tests)
    assert output.count("passed ") == len(tests)
