"""The benchmark's results, as a table and as a chart."""

from __future__ import annotations

import math
import statistics
from dataclasses import dataclass
from html import escape

from figures import duration, markdown, number
from workloads import US, Samples, Workload

PEERS = ("DGL", "PyG")
COLOURS = {US: "#1f6feb", "DGL": "#8c959f", "PyG": "#c4ccd4"}


@dataclass(frozen=True)
class Limits:
    flops_per_second: float
    bytes_per_second: float


@dataclass(frozen=True)
class Result:
    workload: Workload
    samples: Samples
    limits: Limits  # as measured in the same run
    machine: str

    def seconds(self, side: str) -> float:
        return statistics.median(sample.seconds for sample in self.samples[side])

    def peak_mib(self, side: str) -> float:
        return statistics.median(sample.peak_mib for sample in self.samples[side])

    def command_seconds(self) -> float:
        return statistics.median(sample.command_seconds for sample in self.samples[US])

    def speed_up(self, peer: str) -> float:
        return self.seconds(peer) / self.seconds(US)

    def share_of_limit(self) -> float:
        if not self.workload.cost:
            return math.nan
        cost = self.workload.cost(self.samples[next(iter(self.workload.peers))][0])
        arithmetic = cost.flops / self.limits.flops_per_second
        traffic = cost.traffic_bytes / self.limits.bytes_per_second
        return max(arithmetic, traffic) / self.seconds(US)

    def verdicts(self) -> dict[str, bool]:
        """Return each target, and whether it was met."""
        verdicts = {
            f"{target:g}x {peer}": self.speed_up(peer) >= target
            for peer, target in self.workload.targets.items()
        }
        if self.workload.most_mib < math.inf:
            verdicts[f"{self.workload.most_mib:g} MiB"] = (
                self.peak_mib(US) <= self.workload.most_mib
            )
            verdicts["half DGL's memory"] = 2 * self.peak_mib(US) <= self.peak_mib("DGL")
        return verdicts


def table_row(result: Result) -> list[str]:
    ran = result.samples
    return [
        result.workload.title,
        *(duration(result.seconds(side)) if side in ran else "-" for side in (US, *PEERS)),
        *(f"{result.speed_up(peer):.2f}x" if peer in ran else "-" for peer in PEERS),
        number(result.share_of_limit(), ".0%"),
        " / ".join(
            number(result.peak_mib(side), ".0f") if side in ran else "-" for side in (US, *PEERS)
        ),
        ", ".join(name + ("" if met else " MISSED") for name, met in result.verdicts().items()),
    ]


def table(results: list[Result]) -> str:
    ratios = [f"over {peer}" for peer in PEERS]
    header = ["workload", US, *PEERS, *ratios, "of limit", "peak MiB", "target"]
    return markdown([header, *map(table_row, results)])


def describe_method(results: list[Result]) -> str:
    counts = sorted({len(result.samples[US]) for result in results})
    return f"{results[0].machine}; medians of {' or '.join(map(str, counts))} alternating rounds"


def footnotes(results: list[Result]) -> list[str]:
    return [
        f"With loading and output, {result.workload.title} took {US} "
        f"{duration(result.command_seconds())}."
        for result in results
        if not math.isnan(result.command_seconds())
    ]


WIDTH, MARGIN, BARS_LEFT, LONGEST_BAR, LINE, GAP = 800, 16, 316, 330, 16, 12


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{escape(words, quote=False)}</text>'


def chart_group(result: Result, top: float) -> list[str]:
    sides = [side for side in (US, *PEERS) if side in result.samples]
    slowest = max(map(result.seconds, sides))
    parts = [text(MARGIN, top + LINE * len(sides) / 2 + 3, result.workload.title)]
    for line, side in enumerate(sides):
        y, length = top + line * LINE, max(LONGEST_BAR * result.seconds(side) / slowest, 1)
        label, style = duration(result.seconds(side)), ""
        if side == US:
            style = ' font-weight="bold"'
        else:
            label += f" ({result.speed_up(side):.1f}\N{MULTIPLICATION SIGN})"
        parts += [
            text(BARS_LEFT - 8, y + 11, side, f' text-anchor="end"{style}'),
            f'<rect x="{BARS_LEFT}" y="{y:.0f}" width="{length:.1f}" height="{LINE - 3}" '
            f'fill="{COLOURS[side]}"/>',
            text(BARS_LEFT + length + 6, y + 11, label, style),
        ]
    return parts


def chart(results: list[Result]) -> str:
    """Return an SVG picture with a group of bars for each workload, each on its own scale."""
    parts = [
        text(MARGIN, 26, "Time for the same work: shorter is better", ' font-size="16"'),
        text(MARGIN, 44, describe_method(results), ' fill="#57606a"'),
    ]
    top = 62
    for result in results:
        parts += chart_group(result, top)
        top += LINE * len(result.samples) + GAP
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{top}" '
            f'viewBox="0 0 {WIDTH} {top}" font-family="sans-serif" font-size="12" fill="#1f2328">',
            f'<rect width="{WIDTH}" height="{top}" rx="6" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )
