"""The Snowflake CLI, `snow`."""

import json
import os
import subprocess

import pytest

from tools.environments import python_of
from tools.server import HOST, PASSWORD, USER


@pytest.fixture
def snow(server, connection, tmp_path):
    """`snow(*arguments)` gives the finished process."""
    config = tmp_path / "config.toml"
    config.touch(0o600)
    config.write_text(
        f"""
        default_connection_name = "firn"
        [cli]
        ignore_new_version_warning = true
        [cli.logs]
        save_logs = false
        [connections.firn]
        account = "firn"
        host = "{HOST}"
        port = {server.port}
        protocol = "http"
        user = "{USER}"
        password = "{PASSWORD}"
        database = "{connection.database}"
        """
    )
    return lambda *arguments: subprocess.run(
        [python_of("snowflake-cli").with_name("snow"), *arguments, "--format", "json"],
        cwd=tmp_path,
        env=os.environ | {"SNOWFLAKE_HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )


def test_a_file_is_staged_and_a_script_loads_it(snow, sql, tmp_path):
    sql("create stage inbox")
    (tmp_path / "depths.csv").write_text("1\n2\n3\n")
    (tmp_path / "load.sql").write_text(
        """
        create table depths (n int); -- a comment; with a semicolon
        copy into depths from @inbox;
        select sum(n) as total from depths where n >= <% least %>;
        select nothing;
        """
    )
    copied = snow("stage", "copy", "depths.csv", "@inbox")
    assert copied.returncode == 0, copied.stderr
    script = snow("sql", "-f", "load.sql", "-D", "least=2")
    assert (script.returncode, "invalid identifier" in script.stderr) == (1, True)
    assert '{"TOTAL":5}' in "".join(script.stdout.split())
    assert [table["name"] for table in json.loads(snow("object", "list", "table").stdout)] == ["DEPTHS"]
