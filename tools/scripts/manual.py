#!/usr/bin/env python3
"""Checks that the manual shows only code that the tests compile and run, and that its links lead somewhere.

usage: manual.py [ROOT]

Each C++ or CUDA block must be an excerpt of a file under examples/ or tests/manual/. Blanks and comments do not count.
A block may leave lines out after an #include, and where it says `// ...`.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
GAP = re.compile(r"^ *// \.\.\..*$|(?<=>)\n(?=\n|#include)", re.MULTILINE)
LINK = re.compile(r"\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)")
HEADING = re.compile(r"^#+ (.*)$", re.MULTILINE)


def bare(code: str) -> str:
    return re.sub(r"//.*|\s", "", code)


def is_excerpt(block: str, source: str) -> bool:
    start = 0
    for part in map(bare, GAP.split(block)):
        start = source.find(part, start)
        if start < 0:
            return False
        start += len(part)
    return True


def prose(text: str) -> str:
    return BLOCK.sub("", text)


def anchors(page: Path) -> set[str]:
    headings = HEADING.findall(prose(page.read_text(encoding="utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def mistakes(page: Path, sources: list[str]) -> Iterator[str]:
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        if block[1] in ("cpp", "cuda") and not any(is_excerpt(block[2], source) for source in sources):
            line = text.count("\n", 0, block.start()) + 1
            yield f"the code at line {line} is in no file of examples/ or tests/manual/"
    for path, anchor in LINK.findall(re.sub(r"`.*?`", "", prose(text))):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"the link to {path}{'#' if anchor else ''}{anchor} leads nowhere"


def main() -> int:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    files = [path for folder in ("examples", "tests/manual") for path in (root / folder).rglob("*.c*")]
    sources = [bare(path.read_text(encoding="utf-8")) for path in files if path.suffix in (".cpp", ".cu")]
    pages = [root / "README.md", *sorted(root.glob("docs/*.md"))]
    findings = [f"{page}: {mistake}" for page in pages for mistake in mistakes(page, sources)]
    for finding in findings:
        print(finding, file=sys.stderr)
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
