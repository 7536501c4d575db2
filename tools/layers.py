"""Checks that each folder under src/ includes only the layers beneath it."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

# A layer may include these, and whatever they may.
LAYERS: dict[str, tuple[str, ...]] = {
    "cli": ("protocol",),
    "protocol": ("services",),
    "services": ("compiler", "warehouse"),
    "compiler": ("sql", "catalog", "plan"),
    "sql": ("base",),
    "catalog": ("data",),
    "warehouse": ("engine",),
    "engine": ("plan", "results"),
    "plan": ("expr",),
    "results": ("storage",),
    "storage": ("data",),
    "expr": ("data",),
    "data": ("base",),
    "base": (),
}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def reachable(layer: str) -> set[str]:
    return {layer}.union(*map(reachable, LAYERS[layer]))


def violations(source_root: Path, file: Path) -> Iterator[str]:
    """What is wrong with `file`, which lies under `source_root`."""
    layer = file.relative_to(source_root).parts[0]
    if layer not in LAYERS:
        yield f"{file}: '{layer}' is not in the layer table, tools/layers.py"
        return
    allowed = reachable(layer)
    for number, line in enumerate(file.read_text().splitlines(), start=1):
        if not (found := INCLUDE.match(line)):
            continue
        parts = PurePosixPath(found[2]).parts
        if found[1] == "<" and parts[0] not in LAYERS:
            continue
        if parts[0] not in LAYERS or ".." in parts:
            yield f"{file}:{number}: name '{found[2]}' by its path from src/, or in <> if it is a library's"
        elif parts[0] not in allowed:
            yield f"{file}:{number}: {layer}/ may not include {parts[0]}/"
