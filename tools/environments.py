"""Python environments, one for each file in tools/requirements/, cached by that file's content."""

import hashlib
import subprocess
import sys
from pathlib import Path

from tools.workspace import ROOT, TOOLCHAIN, cached_folder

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
