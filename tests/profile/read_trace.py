"""Reads a trace strictly, checks that a viewer can lay it out, and writes a line for each slice and instant.

Usage: read_trace.py TRACE OUTPUT. Texts are written in hexadecimal after an `x`, and times in nanoseconds.
"""

import json
import sys
from decimal import Decimal
from pathlib import Path
from typing import Any

Event = dict[str, Any]


def check_nesting(slices: list[Event]) -> None:
    """On one track, two slices lie apart or one inside the other."""
    ends: dict[tuple[int, int], list[Decimal]] = {}
    for each in sorted(slices, key=lambda event: (event["ts"], -event["dur"])):
        around = ends.setdefault((each["pid"], each["tid"]), [])
        while around and around[-1] <= each["ts"]:
            around.pop()
        end = each["ts"] + each["dur"]
        if each["dur"] < 0 or (around and end > around[-1]):
            sys.exit(f"this slice overlaps another: {each}")
        around.append(end)


def main() -> None:
    events: list[Event] = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"), parse_float=Decimal)["traceEvents"]
    labels = [event for event in events if event["ph"] == "M"]
    names = {(label["pid"], label["tid"]): label["args"]["name"] for label in labels}
    if len(names) != len(labels):
        sys.exit("two devices or tracks have one number")
    check_nesting([event for event in events if event["ph"] == "X"])

    lines = []
    for event in sorted((event for event in events if event["ph"] != "M"), key=lambda event: event["ts"]):
        details = " ".join(f"{key}={value}" for key, value in event["args"].items())
        texts = [event["name"], event["cat"], names[event["pid"], 0], names[event["pid"], event["tid"]], details]
        start = event["ts"] * 1000
        numbers = [event["pid"], event["ph"] == "X", start, start + event.get("dur", 0) * 1000]
        lines.append(" ".join(["x" + text.encode().hex() for text in texts] + [str(int(each)) for each in numbers]))
    Path(sys.argv[2]).write_text("\n".join(lines), encoding="ascii")


if __name__ == "__main__":
    main()
