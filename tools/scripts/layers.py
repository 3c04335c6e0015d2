#!/usr/bin/env python3
"""Checks that the headers include only what the table of layers in docs/architecture.md allows.

usage: layers.py [ROOT]

A row's first cell names folders and files. A header belongs to the row with the longest name that fits it, and may
include its own row and those above. No backend's folder may include another's.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r"^\s*#\s*include <gpux/(.+)>", re.MULTILINE)
BACKENDS = ("cuda/", "host/", "remote/")


def read_layers(page: str) -> dict[str, int]:
    section = page.split("## Layers\n")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    return {name: rank for rank, cell in enumerate(cells) for name in re.findall(r"`(.+?)`", cell)}


def fits(name: str, header: str) -> bool:
    pattern = re.escape(name).replace(r"\*", "[^/]*") + (".*" if name.endswith("/") else "")
    return re.fullmatch(pattern, header) is not None


def layer_of(header: str, layers: dict[str, int]) -> str | None:
    return max((name for name in layers if fits(name, header)), key=len, default=None)


def backend_of(header: str) -> str | None:
    return next((folder for folder in BACKENDS if header.startswith(folder)), None)


def breaches(header: str, text: str, layers: dict[str, int]) -> Iterator[str]:
    own = layer_of(header, layers)
    if own is None:
        yield "is in no layer"
        return
    for included in INCLUDE.findall(text):
        other = layer_of(included, layers)
        if other is not None and layers[other] > layers[own]:
            yield f"includes {included}, but {other} comes after {own}"
        elif len({backend_of(header), backend_of(included)} - {None}) > 1:
            yield f"includes {included}, of another backend"


def main() -> int:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    layers = read_layers((root / "docs/architecture.md").read_text(encoding="utf-8"))
    folder = root / "include/gpux"
    findings = [
        f"{path}: {breach}"
        for path in sorted(folder.rglob("*.hpp"))
        for breach in breaches(path.relative_to(folder).as_posix(), path.read_text(encoding="utf-8"), layers)
    ]
    for finding in findings:
        print(finding, file=sys.stderr)
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
