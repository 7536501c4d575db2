"""Every static check. Each runs even if an earlier one has failed."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from tools import clang_tidy, console, layers
from tools.build import configure
from tools.environments import python_of
from tools.workspace import ROOT

WEB_SUFFIXES = (".css", ".html", ".js", ".ts", ".tsx")


def project_files(paths: list[Path]) -> list[Path]:
    """The files under `paths` that git tracks, or would if they were added."""
    for path in paths:
        if not path.exists():
            sys.exit(f"dev: no such file or folder: {path}")
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"]
    listing = subprocess.check_output([*command, *(str(path.resolve()) for path in paths)], cwd=ROOT)
    files = {ROOT / os.fsdecode(name) for name in listing.split(b"\0") if name}
    return sorted(file for file in files if file.is_file())


def is_shell_script(file: Path) -> bool:
    with file.open("rb") as stream:
        first_line = stream.readline(80).rstrip()
    return file.suffix == ".sh" or (first_line.startswith(b"#!") and first_line.endswith(b"sh"))


def passes(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def obey_layers(files: list[Path]) -> bool:
    found = [text for file in files for text in layers.violations(ROOT / "src", file)]
    for text in found:
        print(text)
    return not found


def lint(paths: list[Path]) -> bool:
    files = project_files(paths)
    cpp = [file for file in files if file.suffix in (".cc", ".h")]
    # A header is checked through the sources that include it, of which its own is the nearest.
    units = sorted({file.with_suffix(".cc") for file in cpp if file.with_suffix(".cc").exists()})
    python = [file for file in files if file.suffix == ".py"]
    typed = [file for file in python if not file.is_relative_to(ROOT / "tests")]
    web = [file for file in files if file.is_relative_to(console.SOURCE) and file.suffix in WEB_SUFFIXES]
    scripts = [file for file in web if file.suffix in (".js", ".ts", ".tsx")]

    checks: list[tuple[str, list[Path], Callable[[list[Path]], bool]]] = [
        ("layers", [file for file in cpp if file.is_relative_to(ROOT / "src")], obey_layers),
        ("clang-format", cpp, lambda them: passes("clang-format", "--dry-run", "--Werror", *them)),
        ("shellcheck", list(filter(is_shell_script, files)), lambda them: passes("shellcheck", *them)),
        ("ruff check", python, lambda them: passes("ruff", "check", "--quiet", *them)),
        ("ruff format", python, lambda them: passes("ruff", "format", "--quiet", "--diff", *them)),
        ("mypy", typed, lambda them: passes(python_of("main"), "-m", "mypy", "--no-error-summary", *them)),
        ("prettier", web, lambda them: console.passes("prettier", "--check", "--log-level=warn", *them)),
        ("tsc", scripts, lambda _: console.passes("tsc")),
        ("eslint", scripts, lambda them: console.passes("eslint", "--max-warnings=0", *them)),
        ("clang-tidy", units, lambda them: clang_tidy.check(them, configure("release"))),
    ]
    clean = True
    for name, chosen, check in checks:
        if chosen:
            passed = check(chosen)
            print(f"{name}: {'passed' if passed else 'FAILED'} ({len(chosen)} files)", flush=True)
            clean &= passed
    return clean
