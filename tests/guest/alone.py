#!/usr/bin/env python3
"""Compiles headers, each alone.

usage: alone.py all|COUNT COMPILER [FLAG...]

With a count, up to half are among those that the last commit or later edits changed. The rest are drawn with the
headers' text as the seed: one tree always gets the same sample, and each change another.
"""

import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"


def changed(headers: list[Path]) -> list[Path]:
    """Empty outside a repository."""
    names: set[str] = set()
    for question in (["diff", "--name-only", "--relative", "HEAD~"], ["ls-files", "--others"]):
        names.update(subprocess.run(["git", *question], cwd=INCLUDE, capture_output=True, text=True).stdout.split("\n"))
    return [header for header in headers if str(header) in names]


def sample(headers: list[Path], count: int) -> list[Path]:
    chance = random.Random(b"".join((INCLUDE / header).read_bytes() for header in headers))
    shuffled = chance.sample(headers, len(headers))
    return list(dict.fromkeys(changed(shuffled)[: count // 2] + shuffled))[:count]


def compiles(header: Path, command: list[str]) -> bool:
    source = f"#include <{header}>\n"
    result = subprocess.run([*command, "-fsyntax-only", "-xc++", "-"], input=source, capture_output=True, text=True)
    print(f"{'FAILED' if result.returncode else 'ok'} {header}\n{result.stderr}", end="", flush=True)
    return result.returncode == 0


def main() -> int:
    count, *command = sys.argv[1:]
    headers = sorted(path.relative_to(INCLUDE) for path in INCLUDE.rglob("*.hpp"))
    chosen = headers if count == "all" else sample(headers, int(count))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda header: compiles(header, command), chosen))
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
