"""Runs clang-tidy, except on files that have passed before as they are now, in any checkout."""

import hashlib
import json
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from tools.workspace import CACHE, CORES, ROOT, TOOLCHAIN

PASSED = CACHE / "clang-tidy"
QUOTED_INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)


def clang_flags(gcc_command: str) -> list[str]:
    """The part of a GCC command line that decides what the source means."""
    words = iter(shlex.split(gcc_command))
    flags = [f"--gcc-toolchain={TOOLCHAIN}", f"--sysroot={TOOLCHAIN}/x86_64-conda-linux-gnu/sysroot"]
    flags += ["--target=x86_64-conda-linux-gnu", "-w"]
    for word in words:
        if word == "-isystem":
            flags += [word, next(words)]
        elif word.startswith(("-I", "-D", "-std=")):
            flags.append(word)
    return [*flags, "-isystem", f"{TOOLCHAIN}/include"]


@cache
def included_by(file: Path, folders: tuple[Path, ...]) -> list[Path]:
    names = QUOTED_INCLUDE.findall(file.read_text())
    return [
        folder / name for name in names for folder in (file.parent, *folders) if (folder / name).is_file()
    ]


def sources_of(unit: Path) -> list[Path]:
    """The files of a group that CMake compiles as one, or else `unit` itself."""
    return included_by(unit, (ROOT,)) if unit.suffix == ".cxx" else [unit]


def fingerprint(file: Path, flags: list[str]) -> str:
    """Covers the file, the project's headers that it reaches, the flags, the checks and the toolchain."""
    folders = tuple(Path(flag[2:]) for flag in flags if flag.startswith(f"-I{ROOT}"))
    inputs, pending = {ROOT / ".clang-tidy"}, [file]
    while pending:
        if (path := pending.pop()) not in inputs:
            inputs.add(path)
            pending += included_by(path, folders)
    contents = [(str(path), hashlib.sha256(path.read_bytes()).hexdigest()) for path in sorted(inputs)]
    return hashlib.sha256(repr((flags, contents)).replace(str(ROOT), "").encode()).hexdigest()


def check_file(file: Path, flags: list[str], mark: Path) -> bool:
    command = ["clang-tidy", "--quiet", str(file), "--", *flags]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode == 0:
        mark.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def check(files: list[Path], build_folder: Path) -> bool:
    """Whether all of `files` pass. Prints the findings."""
    entries = json.loads((build_folder / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in entries}
    unit_of = {source: unit for unit in commands for source in sources_of(unit)}
    unbuilt = [file for file in files if file not in unit_of]
    for file in unbuilt:
        print(f"{file}: no target builds this file")

    PASSED.mkdir(parents=True, exist_ok=True)
    jobs = []
    units = sorted({unit_of[file] for file in files if file in unit_of})
    for unit in units:
        flags = clang_flags(commands[unit])
        if not (mark := PASSED / fingerprint(unit, flags)).exists():
            jobs.append((unit, flags, mark))
    print(f"clang-tidy: checking {len(jobs)} of {len(units)} translation units", flush=True)
    with ThreadPoolExecutor(CORES) as pool:
        results = list(pool.map(lambda job: check_file(*job), jobs))
    return all(results) and not unbuilt
