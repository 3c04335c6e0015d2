#!/usr/bin/env python3
"""Draws the first table that bench-compare prints as an SVG chart: chart.py < TABLE > CHART.svg"""

import re
import statistics
import sys
from dataclasses import dataclass
from html import escape

STYLES = {
    "pocl": ("PoCL", "#8a8f98"),
    "intel": ("Intel OpenCL", "#e69f00"),
    "interpreter": ("gpux interpreter", "#9ccbec"),
    "jit": ("gpux JIT", "#0072b2"),
    "auto": ("gpux auto", "#009e73"),
}
WIDTH, LEFT, RIGHT, TOP, BAR, GAP = 720, 134, 50, 76, 11, 12


@dataclass
class Table:
    caption: str
    contenders: list[str]
    speedups: dict[str, list[float]]  # Of each contender over the first, by kernel.


def read_table(text: str) -> Table:
    """Leaves out the kernels that some contender did not run."""
    lines = [re.split(r" {2,}", line.strip()) for line in text.strip().split("\n\n")[0].splitlines()]
    if len(lines) < 3 or lines[1][0] != "kernel":
        raise ValueError("the input is not a table from bench-compare")
    contenders = [cell.removesuffix(" ms") for cell in lines[1] if cell.endswith(" ms")]
    speedups = {}
    for kernel, *cells in lines[2:]:
        if kernel == "geometric mean" or "-" in cells[: len(contenders)]:
            continue
        if cells[-1] != "agree":
            raise ValueError(f"the outputs of {kernel} do not agree: {cells[-1]}")
        speedups[kernel] = [float(cells[0]) / float(cell) for cell in cells[: len(contenders)]]
    if not speedups:
        raise ValueError("no kernel was run by every contender")
    speedups["geometric mean"] = [statistics.geometric_mean(column) for column in zip(*speedups.values(), strict=True)]
    return Table(lines[0][0], contenders, speedups)


def label(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'


def box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{BAR - 1}" fill="{colour}"/>'


def draw(table: Table) -> str:
    (baseline, _), *others = (STYLES[name] for name in table.contenders)
    unit = (WIDTH - LEFT - RIGHT) / max(max(row) for row in table.speedups.values())
    pitch = BAR * len(others) + GAP
    height = TOP + pitch * len(table.speedups)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" '
        'font-family="sans-serif" font-size="12" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="white"/>',
        label(12, 22, f"Speed-up over {baseline} (the dashed line)", 'font-size="15" font-weight="bold"'),
        label(12, 40, table.caption, 'font-size="11" fill="#59636e"'),
        f'<path d="M{LEFT + unit:.1f} {TOP - 4}V{height - 6}" stroke="#8a8f98" stroke-dasharray="3"/>',
    ]
    for index, (name, colour) in enumerate(others):
        parts += [box(LEFT + 140 * index, 52, BAR, colour), label(LEFT + 140 * index + 16, 61, name)]
    for row, (kernel, speedups) in enumerate(table.speedups.items()):
        top = TOP + pitch * row
        weight = "bold" if kernel == "geometric mean" else "normal"
        parts.append(label(LEFT - 8, top + (pitch - GAP) / 2 + 3, kernel, f'text-anchor="end" font-weight="{weight}"'))
        for index, (speedup, (_, colour)) in enumerate(zip(speedups[1:], others, strict=True)):
            y = top + BAR * index
            parts.append(box(LEFT, y, unit * speedup, colour))
            parts.append(label(LEFT + unit * speedup + 4, y + 9, f"{speedup:.1f}", 'font-size="10"'))
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    try:
        print(draw(read_table(sys.stdin.read())))
    except ValueError as error:
        sys.exit(f"chart.py: {error}")
