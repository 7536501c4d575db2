"""Makes an archive that runs wherever it is unpacked: the program, its libraries, time zones and console."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools import console
from tools.environments import programs_of
from tools.workspace import ROOT, TOOLCHAIN


def toolchain_libraries(program: Path) -> dict[str, Path]:
    """By the names that they are loaded under. The C library's own parts come from the machine."""
    listing = subprocess.check_output(["ldd", program], text=True)
    found = {name: Path(path).resolve() for name, path in re.findall(r"(\S+) => (/.+) \(0x", listing)}
    return {name: path for name, path in found.items() if path.is_relative_to(TOOLCHAIN.resolve())}


def copy_licenses(shipped: list[Path], folder: Path) -> None:
    """Names the packages that `shipped` come from, with the texts that conda has kept of their licenses."""
    files = {str(path.relative_to(TOOLCHAIN.resolve())) for path in shipped}
    folder.mkdir(parents=True)
    lines = []
    for record in sorted(TOOLCHAIN.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if files.isdisjoint(package["files"]):
            continue
        lines.append(f"{package['name']} {package['version']}: {package.get('license', 'see its folder')}\n")
        texts = Path(package.get("extracted_package_dir", "")) / "info/licenses"
        if texts.is_dir():
            shutil.copytree(texts, folder / package["name"])
    (folder / "INDEX").write_text("".join(lines))


def lay_out(program: Path, top: Path) -> None:
    for folder in ("bin", "lib", "share/zoneinfo"):
        (top / folder).mkdir(parents=True)
    shutil.copy(program, top / "bin/firn")
    libraries = toolchain_libraries(program)
    for name, path in libraries.items():
        shutil.copy(path, top / "lib" / name)
    # An RPATH, unlike a RUNPATH, also serves the libraries, and comes before LD_LIBRARY_PATH.
    patchelf = programs_of("package") / "patchelf"
    subprocess.run([patchelf, "--force-rpath", "--set-rpath", "$ORIGIN/../lib", top / "bin/firn"], check=True)

    # The toolchain's libstdc++ looks for these in ../share/zoneinfo, from wherever it is.
    zones = [TOOLCHAIN.resolve() / "share/zoneinfo" / name for name in ("tzdata.zi", "leapseconds")]
    for file in zones:
        shutil.copy(file, top / "share/zoneinfo")
    shutil.copytree(console.build(program.parent), top / "share/firn/console")
    copy_licenses([*libraries.values(), *zones], top / "share/firn/licenses")
    for folder in ("docs", "examples"):
        shutil.copytree(ROOT / folder, top / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("LICENSE", "README.md"):
        shutil.copy(ROOT / name, top)


def make_archive(program: Path, folder: Path) -> Path:
    version = subprocess.check_output([program, "--version"], text=True).split()[-1]
    name = f"firn-{version}-linux-x86_64"
    folder.mkdir(parents=True, exist_ok=True)
    archive = folder / f"{name}.tar.gz"
    print(f"Writing {archive}.", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        lay_out(program, Path(scratch) / name)
        draft = Path(scratch) / archive.name
        tar = ["tar", "--create", "--use-compress-program=gzip -3", "--sort=name", "--owner=0", "--group=0"]
        subprocess.run([*tar, "--file", draft, "--directory", scratch, name], check=True)
        draft.replace(archive)
    return archive
