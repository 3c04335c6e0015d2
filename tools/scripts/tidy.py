#!/usr/bin/env python3
"""Runs clang-tidy on source files, many to a translation unit, since nearly all of its time goes into their headers.

usage, in the source root: tidy.py BUILD_FOLDER SOURCE...
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

from combine import combine, configures_a_header

CLANG_TIDY = ["clang-tidy-22", "--quiet", "--config-file=.clang-tidy", "--extra-arg=-ferror-limit=0"]
FLAG = re.compile(r"-(D|I|isystem|W|std=|O|pthread|f(no-|fast-math))")
FLAG_THAT_CHANGES_HEADERS = re.compile(r"-DGPUX_(BACKEND|DETAIL)|-f")
START_OF_FINDING = re.compile(r"^(?=(?:\S.*: )?(?:error|warning): )", re.MULTILINE)

# The compiler's flags for each source file.
Flags = dict[Path, list[str]]


def read_flags(build: Path, sources: list[Path]) -> Flags:
    """A file that is built for two backends is checked once. One that is not built gets the engine's flags.

    But an example that is not built lacks a library, such as MPI, and is left out.
    """

    def anchored(flag: str) -> str:
        return f"-I{(build / flag[2:]).resolve()}" if flag.startswith("-I") else flag

    built: Flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        flags = [anchored(word) for word in shlex.split(entry["command"]) if FLAG.match(word)]
        built.setdefault((build / entry["file"]).resolve(), flags)
    default = built[Path("src/engine.cpp").resolve()]
    left_out = [source for source in sources if source.parts[0] == "examples" and source.resolve() not in built]
    if left_out:
        print("tidy: not built here, and so not checked:", *left_out, file=sys.stderr)
    return {source: built.get(source.resolve(), default) for source in sources if source not in left_out}


def plan_units(flags: Flags) -> list[list[Path]]:
    """Groups the files by their default backend. The largest unit comes first.

    In a unit, the library's own files come first, so that their macros bring in the whole engine, and then the other
    files that configure a header.
    """
    units: dict[object, list[Path]] = defaultdict(list)
    for source in sorted(flags, key=lambda path: (path.parts[0] != "src", not configures_a_header(path), path)):
        units[frozenset(filter(FLAG_THAT_CHANGES_HEADERS.match, flags[source]))].append(source)
    return sorted(units.values(), key=len, reverse=True)


def run_clang_tidy(file: Path, flags: list[str]) -> list[str]:
    """Gives each finding with its notes."""
    result = subprocess.run([*CLANG_TIDY, str(file), "--", *flags], capture_output=True, text=True, errors="replace")
    findings = list(filter(None, START_OF_FINDING.split(result.stdout)))
    if result.returncode != 0 and not (result.returncode == 1 and findings):
        findings.append(f"{result.stderr}clang-tidy ended with status {result.returncode}\n")
    return findings


def origins(text: str) -> list[Path]:
    """The source file of each line of a unit, since clang-tidy ignores #line."""
    source, result = Path(), []
    for line in text.split("\n"):
        if directive := re.fullmatch(r'#line 1 "(.*)"', line):
            source = Path(directive[1])
        result.append(source)
    return result


def check(sources: list[Path], flags: Flags) -> list[str]:
    """A file that a finding points to is checked again alone, so its neighbours can cost it time but not fail it."""
    if len(sources) == 1:
        return run_clang_tidy(sources[0], flags[sources[0]])
    text = combine(sources)
    with tempfile.TemporaryDirectory() as folder:
        unit = Path(folder, "unit.cpp")
        unit.write_text(text, encoding="utf-8")
        findings = run_clang_tidy(unit, list(dict.fromkeys(flag for source in sources for flag in flags[source])))

    place, origin = re.compile(re.escape(str(unit)) + r":(\d+)"), origins(text)
    suspects = sorted({origin[int(line) - 1] for line in place.findall("".join(findings))} & set(sources))
    others = [source for source in sources if source not in suspects]
    if error := next((finding for finding in findings if "[clang-diagnostic-error]" in finding), None):
        print(f"tidy: these files do not compile as one, which costs time:\n{error}", file=sys.stderr)
        half = len(sources) // 2
        parts = [suspects, others] if suspects and others else [sources[:half], sources[half:]]
        return [finding for part in parts for finding in check(part, flags)]
    if suspects:
        print("tidy: checking again, alone:", *suspects, file=sys.stderr)
    in_headers = [finding for finding in findings if not place.search(finding)]
    return in_headers + [finding for source in suspects for finding in check([source], flags)]


def main() -> int:
    build, *sources = map(Path, sys.argv[1:])
    flags = read_flags(build, sources)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        findings = list(chain.from_iterable(pool.map(lambda unit: check(unit, flags), plan_units(flags))))
    print(*dict.fromkeys(findings), sep="", end="")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
