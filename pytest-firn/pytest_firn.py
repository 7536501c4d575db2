"""A throwaway Firn for pytest, and a fresh clone of its database for each test."""

import os
import re
import secrets
import shutil
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

TEMPLATE = "TEMPLATE"
PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class FirnServer:
    port: int
    password: str = field(repr=False)

    @property
    def login(self) -> dict[str, Any]:
        """The arguments of `snowflake.connector.connect`, as the administrator."""
        return {
            "account": "firn",
            "user": "admin",
            "password": self.password,
            "host": "127.0.0.1",
            "port": self.port,
            "protocol": "http",
            # The driver would otherwise ask cloud metadata addresses where it is running.
            "platform_detection_timeout_seconds": 0.0,
        }

    def connect(self, **options: Any) -> Any:
        import snowflake.connector  # Late, because it would slow every start of pytest.

        return snowflake.connector.connect(**(self.login | options))


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(
        "firn_program", "The firn program, unless FIRN_PROGRAM is set. By default, the one on PATH."
    )


def _find_program(config: pytest.Config) -> str:
    setting = config.getini("firn_program")
    name = os.environ.get("FIRN_PROGRAM") or (str(config.rootpath / setting) if setting else "firn")
    found = shutil.which(name)
    if found is None:
        pytest.fail(
            f"Cannot run '{name}'. Put firn on PATH, or set FIRN_PROGRAM or firn_program.", pytrace=False
        )
    return found


def _await_port(process: "subprocess.Popen[bytes]", log: Path) -> int:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if serving := re.search(rb"at http://127\.0\.0\.1:(\d+)\n", log.read_bytes()):
            return int(serving[1])
        time.sleep(0.01)
    pytest.fail(f"Firn did not start:\n{log.read_text(errors='replace')}", pytrace=False)


@pytest.fixture(scope="session")
def firn_server(
    pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[FirnServer]:
    """A server on loopback, whose data is deleted when the run ends."""
    folder = tmp_path_factory.mktemp("firn")
    data, log, password = folder / "data", folder / "server.log", secrets.token_urlsafe()
    # FIRN_STORAGE and its like would point the tests at a real deployment.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("FIRN_")}
    environment["FIRN_ADMIN_PASSWORD"] = password
    command = [_find_program(pytestconfig), "serve", "--data", str(data), "--port", "0"]
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    try:
        yield FirnServer(_await_port(process, log), password)
    finally:
        process.terminate()
        try:
            process.wait(PATIENCE_SECONDS)
        finally:
            process.kill()
            shutil.rmtree(data, ignore_errors=True)


@pytest.fixture(scope="session")
def firn_template(firn_server: FirnServer) -> Iterator[Any]:
    """A connection to the database of which each test gets a clone. Override this to fill it."""
    with firn_server.connect() as connection:
        connection.cursor().execute(f"create database {TEMPLATE}")
        yield connection


@pytest.fixture
def firn(firn_server: FirnServer, firn_template: Any) -> Iterator[Any]:
    """A connection whose current database is the test's own clone of the template."""
    clone = f"TEST_{secrets.token_hex(8).upper()}"
    with firn_server.connect() as connection:
        connection.cursor().execute(f"create database {clone} clone {TEMPLATE}")
        yield connection
    firn_template.cursor().execute(f"drop database if exists {clone}")
