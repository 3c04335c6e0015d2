#!/usr/bin/env python3
"""Compiles a file of mistakes once. Each marked line must get its message, and no other line any.

usage: mistakes.py FILE COMPILER [FLAG...]
"""

import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

# g++ says how it came to an error before the error, and clang after it.
END_OF_GCC_REPORT = re.compile(r"^(?:.*\n)*?.*: error: .*\n", re.MULTILINE)
CLANG_REPORT = re.compile(r"^.*: error: .*\n(?:(?!.*: error: ).*\n)*", re.MULTILINE)


def errors_by_line(file: Path, output: str) -> dict[int, list[str]]:
    report = END_OF_GCC_REPORT if "required from here" in output else CLANG_REPORT
    place = re.compile(re.escape(file.name) + r":(\d+):\d+: +(?:error|required from|note: (?:in|while) )")
    errors: dict[int, list[str]] = defaultdict(list)
    line = 0
    for text in report.findall(output):
        # A further error of the same instantiation names no place.
        line = int(places[-1]) if (places := place.findall(text)) else line
        errors[line] += re.findall(r": error: (.*)", text)
    return errors


def main() -> int:
    file, command = Path(sys.argv[1]), sys.argv[2:]
    result = subprocess.run(
        [*command, "-fsyntax-only", "-xc++", file], capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"}
    )
    errors = errors_by_line(file, result.stderr)
    lines = enumerate(file.read_text(encoding="utf-8").splitlines(), 1)
    expected = {number: mark[1] for number, line in lines if (mark := re.search(r"// error: (.*)", line))}
    faults = [f"line {number} is right, but got {errors[number]}" for number in errors.keys() - expected.keys()]
    for number, words in expected.items():
        if not any(words in message for message in errors[number]):
            faults.append(f"line {number} should get '{words}', but got {errors[number]}")
    print(*([result.stderr, *faults] if faults else [f"{len(expected)} mistakes were refused"]), sep="\n")
    return 1 if faults or not expected else 0


if __name__ == "__main__":
    sys.exit(main())
