"""Snowflake's drivers for other languages, fetched into the cache by the toolchains on PATH."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tools.workspace import CACHE, cached_folder

JDBC_VERSION = "4.4.1"
MAVEN_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"


def program(name: str) -> str:
    found = shutil.which(name)
    if found is None:
        raise RuntimeError(
            f"'{name}' is not on PATH. `./dev test --all` needs Node.js 20, Go 1.25, and Java 17 with Maven."
        )
    return found


def _run(name: str, *arguments: str | Path, folder: Path, **variables: str) -> None:
    subprocess.run(
        [program(name), *arguments],
        cwd=folder,
        env=os.environ | variables,
        check=True,
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
    )


def _digest(*files: Path) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def node_modules(package: Path) -> Path:
    """What the package.json at `package` depends on."""

    def install(folder: Path) -> None:
        shutil.copy(package, folder)
        _run(
            "npm",
            "install",
            "--no-audit",
            "--no-fund",
            "--no-update-notifier",
            "--ignore-scripts",
            folder=folder,
        )

    return cached_folder(f"drivers/node-{_digest(package)}", install) / "node_modules"


def go_tests(module: Path) -> Path:
    """The tests of the Go module in the folder `module`, as a program."""

    def build(folder: Path) -> None:
        # Optimizing the driver's cloud SDKs would take longer than all the tests.
        flags = [
            "-modcacherw",
            "-buildvcs=false",
            "-vet=off",
            "-gcflags=all=-N -l",
            "-tags=minicore_disabled",
        ]
        caches = {"GOMODCACHE": str(CACHE / "go/modules"), "GOCACHE": str(CACHE / "go/build")}
        _run(
            "go",
            "test",
            "-c",
            *flags,
            "-o",
            folder / "tests",
            folder=module,
            CGO_ENABLED="0",
            GOTOOLCHAIN="local",
            **caches,
        )

    return cached_folder(f"drivers/go-{_digest(*sorted(module.iterdir()))}", build) / "tests"


def jdbc_jar() -> Path:
    def fetch(folder: Path) -> None:
        artifact = f"-Dartifact=net.snowflake:snowflake-jdbc:{JDBC_VERSION}"
        repository = f"-Dmaven.repo.local={CACHE / 'maven'}"
        _run("mvn", "-q", "-B", repository, MAVEN_COPY, artifact, "-DoutputDirectory=.", folder=folder)

    return cached_folder(f"drivers/jdbc-{JDBC_VERSION}", fetch) / f"snowflake-jdbc-{JDBC_VERSION}.jar"
