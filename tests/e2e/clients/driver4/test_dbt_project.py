"""The project in examples/dbt."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tools.server import PASSWORD
from tools.workspace import ROOT


def test_it_builds_twice_and_documents_itself(server, connection, sql, tmp_path):
    project = shutil.copytree(ROOT / "examples/dbt", tmp_path / "project")
    settings = {
        "FIRN_PORT": str(server.port),
        "FIRN_PASSWORD": PASSWORD,
        "FIRN_DATABASE": connection.database,
    }

    def dbt(*arguments):
        command = [Path(sys.executable).with_name("dbt"), *arguments]
        done = subprocess.run(
            command, cwd=project, env=os.environ | settings, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr

    dbt("build")
    assert sql("select * from snow.deepest order by 1") == [("Col", 140), ("Ridge", 95)]

    with (project / "seeds/readings.csv").open("a") as readings:
        readings.write("2,2024-01-03,180\n")
    stations = project / "seeds/stations.csv"
    stations.write_text(stations.read_text().replace("Ridge", "North Ridge"))
    dbt("build")
    sql("alter dynamic table snow.deepest refresh")
    assert sql("select * from snow.deepest order by 1") == [("Col", 140), ("North Ridge", 180)]
    assert sql("select count(*) from snow.daily_depths") == [(5,)]
    history = (
        "select name, dbt_valid_to is null from snow.station_history where id = 2 order by dbt_valid_from"
    )
    assert sql(history) == [("Ridge", False), ("North Ridge", True)]

    dbt("docs", "generate")
    catalog = json.loads((project / "target/catalog.json").read_text())
    tables = {name.rsplit(".", 1)[1]: node for name, node in catalog["nodes"].items()}
    kinds = {name: tables[name]["metadata"]["type"] for name in ("stg_readings", "station_totals", "deepest")}
    assert kinds == {"stg_readings": "VIEW", "station_totals": "BASE TABLE", "deepest": "DYNAMIC TABLE"}
    assert tables["daily_depths"]["stats"]["row_count"]["value"] == 5
    assert tables["daily_depths"]["columns"]["DEPTH_CM"]["comment"] == "Snow on the ground that morning."
