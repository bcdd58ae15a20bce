"""Measured figures beside their targets, and how numbers and tables are printed."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    title: str
    value: str
    target: str = ""
    met: bool = True


def duration(seconds: float) -> str:
    value, unit = (seconds, "s") if seconds >= 1 else (1000 * seconds, "ms")
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"


def number(value: float, form: str) -> str:
    return "-" if math.isnan(value) else format(value, form)


def markdown(rows: list[list[str]]) -> str:
    """Return a table whose first row is its header, aligned so that it also reads as text."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def print_figures(figures: list[Figure]) -> int:
    """Print the figures, and return the exit status: 1 if a target was missed."""
    rows = [[f.title, f.value, f.target + ("" if f.met else " (missed)")] for f in figures]
    print(markdown([["work", "measured", "target"], *rows]))
    return int(not all(figure.met for figure in figures))
