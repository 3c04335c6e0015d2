#!/usr/bin/env python3
"""Joins C++ source files into one translation unit, so that their headers are compiled once.

usage: combine.py OUTPUT SOURCE...

Unlike a unity file of #include lines, this keeps each file's anonymous namespace to itself, and leaves its text in the
main file, which some warnings and clang-tidy checks are confined to. It relies on the layout that clang-format gives.
"""

import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

ANONYMOUS_NAMESPACE = re.compile(r"^namespace \{\n(.*\n\}|(?s:.*?)^\}  // namespace)$", re.MULTILINE)
END_OF_FILE = re.compile(r"(\s|^\}  // namespace \S+)*\Z", re.MULTILINE)
TIED_TO_ITS_SCOPE = re.compile(r"^(namespace .*\{|\}  // namespace|template <>|extern |#include)", re.MULTILINE)
MAIN = re.compile(r'^((int main|extern "C" int LLVMFuzzer\w+)\((.*\}$|(?s:.*?)^\}$)|BENCHMARK_MAIN\(\);)', re.MULTILINE)
LOCAL_INCLUDE = re.compile(r'^#include "(.+?)"', re.MULTILINE)
DEFINE = re.compile(r"^#define (\w+)", re.MULTILINE)
DEFINE_BEFORE_INCLUDE = re.compile(r"^#define .*^#include ", re.MULTILINE | re.DOTALL)
RAW_STRING = re.compile(r'\bR"(\w*)\(.*?\)\1"', re.DOTALL)


def wrap(code: str, namespace: str) -> str:
    # A namespace's only member would be a finding of modernize-concat-nested-namespaces.
    return f"static_assert(true); {namespace} {{ {code.removesuffix('  // namespace')} }}"


def hide_ending(text: str, scope: str) -> str:
    """Hides the last anonymous namespace from later files, unless something but test cases follows it."""
    blocks = list(ANONYMOUS_NAMESPACE.finditer(text))
    if not blocks or not (end := END_OF_FILE.search(text, blocks[-1].end())):
        return text
    start, rest = blocks[-1].start(), text[blocks[-1].end() : end.start()]
    if rest and ("TEST_CASE" not in rest or TIED_TO_ITS_SCOPE.search(rest)):
        return text
    return text[:start] + wrap(text[start : end.start()] + "\n", f"namespace {scope}_own") + text[end.start() :]


def isolate(text: str, scope: str) -> str:
    """Later files see the names that cannot be hidden, but their own come first. Code stays on its line."""
    visible = f"inline namespace {scope}"

    def wrap_main(main: re.Match[str]) -> str:
        function = re.sub(r"\}\Z", "return 0; }", main[0].removeprefix('extern "C" '))
        return wrap(f"namespace {{ [[maybe_unused]] {function} }}", visible)

    text = ANONYMOUS_NAMESPACE.sub(lambda block: wrap(block[0], visible), hide_ending(text, scope))
    return MAIN.sub(wrap_main, text)


def anchor_includes(text: str, folder: Path) -> str:
    def anchor(match: re.Match[str]) -> str:
        header = folder / match[1]
        return f'#include "{header.resolve()}"' if header.exists() else match[0]

    return LOCAL_INCLUDE.sub(anchor, text)


def outside_raw_strings(text: str, change: Callable[[str], str]) -> str:
    """Tests hold whole source files in raw strings."""
    strings = (match[0] for match in RAW_STRING.finditer(text))
    return re.sub("\0", lambda _: next(strings), change(RAW_STRING.sub("\0", text)))


def read(source: Path) -> str:
    return source.read_text(encoding="utf-8-sig")


def configures_a_header(source: Path) -> bool:
    return DEFINE_BEFORE_INCLUDE.search(RAW_STRING.sub("", read(source))) is not None


def as_part(source: Path, scope: str) -> str:
    def adapt(code: str) -> str:
        # Any #undef also makes readability-duplicate-include forget this file's headers.
        undefine = "".join(f"\n#undef {macro}" for macro in [*DEFINE.findall(code), "GPUX_END_OF_FILE"])
        return anchor_includes(isolate(code, scope), source.parent) + undefine

    return f'#line 1 "{source}"\n{outside_raw_strings(read(source), adapt)}\n'


def combine(sources: Iterable[Path]) -> str:
    return "".join(as_part(source, f"file_{index}") for index, source in enumerate(sources))


def main() -> None:
    output, *sources = dict.fromkeys(Path(argument).resolve() for argument in sys.argv[1:])
    if len(sources) > 1 and (source := next(filter(configures_a_header, sources), None)):
        sys.exit(f"{source} has a #define before an #include, which an earlier file may hide; make it a program alone")
    output.write_text(combine(sources), encoding="utf-8")


if __name__ == "__main__":
    main()
