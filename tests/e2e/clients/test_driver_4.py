"""What runs on the 4.x driver, whose environment has a pytest of its own."""

import subprocess

import pytest

from tools.environments import ENVIRONMENT_OF_DRIVER, python_of
from tools.workspace import ROOT


@pytest.mark.parametrize(
    "tests",
    [
        "test_driver.py",
        "clients/test_pandas.py",
        "clients/driver4/test_snowpark.py",
        "clients/driver4/test_dbt_project.py",
        "clients/driver4/test_dbt_suites.py",
    ],
)
def test_in_its_environment(tests):
    command = [python_of(ENVIRONMENT_OF_DRIVER[4]), "-m", "pytest", ROOT / "tests/e2e" / tests]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        pytest.fail(done.stdout + done.stderr, pytrace=False)
