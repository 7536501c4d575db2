"""Drives CMake and Ninja. All that they print goes to standard error."""

import os
import subprocess
import sys
from pathlib import Path

from tools.workspace import CORES, ROOT, TOOLCHAIN

PRESETS = ("release", "asan", "tsan")
MEMORY_PER_COMPILER = 1536 << 20
CHATTER = ("ninja: no work to do", "Re-checking globbed directories")


def build_folder(preset: str) -> Path:
    return ROOT / "build" / preset


def configure(preset: str) -> Path:
    """Brings the preset's build folder up to date with the toolchain and the source files that exist."""
    folder = build_folder(preset)
    if (folder / "build.ninja").exists() and str(TOOLCHAIN) in (folder / "CMakeCache.txt").read_text():
        ninja(folder, "--quiet", "build.ninja")
    else:
        command = ["cmake", "--fresh", "--preset", preset, "--log-level=WARNING"]
        subprocess.run(command, cwd=ROOT, check=True, stdin=subprocess.DEVNULL, stdout=sys.stderr)
    return folder


def build(preset: str, *targets: str) -> None:
    """Builds `targets`, or everything."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    ninja(configure(preset), f"-j{max(1, min(CORES, memory // MEMORY_PER_COMPILER))}", *targets)


def ninja(folder: Path, *arguments: str) -> None:
    command = ["ninja", *arguments]
    with subprocess.Popen(
        command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, errors="replace"
    ) as process:
        for line in process.stdout or ():
            if not any(text in line for text in CHATTER):
                sys.stderr.write(line)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
