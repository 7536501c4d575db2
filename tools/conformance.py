"""Replays .slt cases against a server, under either generation of the driver."""

from pathlib import Path

from tools.environments import ENVIRONMENT_OF_DRIVER, python_of
from tools.server import PASSWORD, Server
from tools.workspace import ROOT

FOLDER = ROOT / "tests/conformance"


def runner_command(server: Server, driver: int, *arguments: str | Path) -> list[str | Path]:
    login = ["--port", str(server.port), "--password", PASSWORD]
    skip = FOLDER / "skip.txt"
    skipping = ["--skip", str(skip)] if skip.exists() else []
    return [python_of(ENVIRONMENT_OF_DRIVER[driver]), FOLDER / "run.py", *login, *skipping, *arguments]
