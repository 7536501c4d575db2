"""Environments, one for each file in tools/requirements/, cached by that file's content."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tools.workspace import CACHE, ROOT, TOOLCHAIN, cached_folder

ENVIRONMENT_OF_DRIVER = {4: "driver4", 5: "main"}


def python_of(name: str) -> Path:
    """The interpreter of the environment `name`, which is installed if need be."""
    requirements = ROOT / "tools/requirements" / f"{name}.txt"
    digest = hashlib.sha256(requirements.read_bytes() + TOOLCHAIN.name.encode()).hexdigest()

    def install(folder: Path) -> None:
        print(f"Installing the Python environment '{name}' into {folder}.", file=sys.stderr)
        base = TOOLCHAIN / "bin/python"
        subprocess.run([base, "-m", "venv", "--without-pip", folder], check=True)
        pip: list[str | Path] = [base, "-m", "pip", "--python", folder / "bin/python", "install", "--quiet"]
        pip += ["--disable-pip-version-check", "--root-user-action=ignore", "-r", requirements]
        subprocess.run(pip, check=True, stdin=subprocess.DEVNULL, stdout=sys.stderr)

    return cached_folder(f"python/{name}-{digest[:12]}", install) / "bin/python"


def programs_of(name: str) -> Path:
    """The `bin` folder of the conda environment `name`, which is installed if need be."""
    requirements = ROOT / "tools/requirements" / f"{name}.yml"
    digest = hashlib.sha256(requirements.read_bytes()).hexdigest()

    def install(folder: Path) -> None:
        print(f"Installing the environment '{name}' into {folder}.", file=sys.stderr)
        # Whichever ./dev installed the toolchain with.
        found = [*map(shutil.which, ("micromamba", "mamba", "conda")), *CACHE.glob("micromamba-*/micromamba")]
        installer = next(filter(None, found))
        create = ["create"] if Path(installer).name == "micromamba" else ["env", "create"]
        subprocess.run(
            [installer, *create, "--yes", "--quiet", "--prefix", folder / "env", "--file", requirements],
            check=True,
            env={"MAMBA_ROOT_PREFIX": str(CACHE / "mamba")} | os.environ,
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
        )

    return cached_folder(f"conda/{name}-{digest[:12]}", install) / "env/bin"
