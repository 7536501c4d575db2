"""Where things are, and what the machine offers."""

import fcntl
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "firn"
TOOLCHAIN = Path(sys.base_prefix)
CORES = len(os.sched_getaffinity(0))


def cached_folder(name: str, fill: Callable[[Path], None]) -> Path:
    """The cache's folder `name`, which `fill` fills the first time, and again if it was interrupted."""
    folder = CACHE / name
    finished = folder / ".finished"
    if not finished.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with open(f"{folder}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not finished.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                fill(folder)
                finished.touch()
    return folder
