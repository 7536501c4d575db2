"""Builds and checks the console, with a Node.js and npm packages that live in the cache folder."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from tools.environments import programs_of
from tools.workspace import ROOT, cached_folder

SOURCE = ROOT / "console"
MANIFESTS = [SOURCE / "package.json", SOURCE / "package-lock.json"]


def digest_of(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        digest.update(bytes(file.relative_to(ROOT)) + b"\0" + file.read_bytes())
    return digest.hexdigest()[:12]


def node_environment() -> dict[str, str]:
    path = f"{programs_of('node')}{os.pathsep}{os.environ['PATH']}"
    return os.environ | {"PATH": path, "DO_NOT_TRACK": "1", "npm_config_update_notifier": "false"}


def link_packages() -> Path:
    """Makes console/node_modules a link to the packages that the manifests pin."""

    def install(folder: Path) -> None:
        print(f"Installing the console's packages into {folder}.", file=sys.stderr)
        for manifest in MANIFESTS:
            shutil.copy(manifest, folder)
        command = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run(command, cwd=folder, env=node_environment(), check=True, stdout=sys.stderr)

    packages = cached_folder(f"npm/console-{digest_of(MANIFESTS)}", install) / "node_modules"
    link = SOURCE / "node_modules"
    if link.resolve() != packages.resolve():
        if link.is_dir() and not link.is_symlink():
            shutil.rmtree(link)  # What `npm install` leaves, when it is run to change the manifests.
        link.unlink(missing_ok=True)
        link.symlink_to(packages)
    return link


def passes(tool: str, *arguments: str | Path) -> bool:
    """Runs a program of the console's packages, in its folder."""
    command = [link_packages() / ".bin" / tool, *arguments]
    ended = subprocess.run(command, cwd=SOURCE, env=node_environment(), check=False, stdout=sys.stderr)
    return ended.returncode == 0


def build(beside: Path) -> Path:
    """Brings `beside`/console, where the program in that folder looks for it, up to date."""
    output, stamp = beside / "console", beside / "console.digest"
    # The console's tour is the one in examples/.
    sources = [*SOURCE.glob("*"), *SOURCE.glob("src/**/*"), *ROOT.glob("examples/*")]
    digest = digest_of(sorted(file for file in sources if file.is_file()))
    if not (output.exists() and stamp.exists() and stamp.read_text() == digest):
        if not passes("vite", "build", "--emptyOutDir", "--outDir", output):
            sys.exit("dev: the console did not build")
        stamp.write_text(digest)
    return output
