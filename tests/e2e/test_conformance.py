"""Replays the .slt cases under tests/conformance/cases."""

import subprocess

import pytest

from tools.conformance import FOLDER, runner_command

AREAS = sorted(area.name for area in (FOLDER / "cases").iterdir() if area.is_dir())
# At two rows to a file, the tables of these cases would take thousands.
LARGE_CASES = "|".join(
    ["copied_neighbours_are_not_changes", "generated_values", "sample_takes_a_percentage_or_a_row_count"]
)
WITH_SMALL_TABLES = f"^(?!.*({LARGE_CASES}))"


def replay(server, area, driver=5, result_format="arrow", names=""):
    command = runner_command(server, driver, "--format", result_format, "-k", names, FOLDER / "cases" / area)
    result = subprocess.run(command, capture_output=True, text=True, timeout=1800, check=False)
    if result.returncode != 0:
        pytest.fail(result.stdout + result.stderr, pytrace=False)


@pytest.mark.parametrize("area", AREAS)
def test_cases(start_server, area):
    replay(start_server(), area)


@pytest.mark.parametrize("area", AREAS)
def test_cases_on_two_workers_with_tiny_files(start_server, area):
    replay(start_server("--workers", 2, "--file-rows", 2), area, names=WITH_SMALL_TABLES)


@pytest.mark.parametrize("area", AREAS)
def test_cases_on_four_processes_with_tiny_files(start_server, area):
    server = start_server("--file-rows", 2)
    server.resize("medium")
    replay(server, area, names=WITH_SMALL_TABLES)


def test_large_cases_on_four_processes(start_server):
    server = start_server("--file-rows", 500)
    server.resize("medium")
    replay(server, ".", names=LARGE_CASES)


@pytest.mark.parametrize(
    "flags", [("--plain-plans",), ("--batch-rows", 3)], ids=["plain_plans", "tiny_batches"]
)
def test_all_cases_under_other_settings(start_server, flags):
    replay(start_server(*flags), ".")


@pytest.mark.parametrize("area", ["loading", "versioning"])
def test_cases_on_minio_and_postgresql(start_server, back_ends, area):
    replay(start_server(variables=back_ends.new_stores()), area)


@pytest.mark.parametrize(("driver", "result_format"), [(5, "json"), (4, "arrow"), (4, "json")])
def test_core_cases_in_the_other_drivers_and_formats(start_server, driver, result_format):
    replay(start_server(), "core", driver, result_format)


def test_loading_cases_in_the_older_driver(start_server):
    """It uploads by signed URL, where the newer one has a token."""
    replay(start_server(), "loading", driver=4)


@pytest.mark.parametrize("area", ["core", "dialect", "versioning"])
def test_cases_with_spilling_forced(start_server, area):
    server = start_server()
    server.connect().cursor().execute("alter account set test_spill_after_bytes = 0")
    replay(server, area)
