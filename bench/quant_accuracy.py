#!/usr/bin/env python3
"""Test accuracy against width on Planetoid's Cora and CiteSeer, with and without chunks.

Each figure is the mean and deviation over seeds, at the best validation epoch. The exit status is 1
if 8 bits lose more than 1 point, or if the 4-bit setting that is best on validation loses over 3.
"""

from __future__ import annotations

import argparse
import itertools
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from commands import CPUS, exit_with, need_public_data, quote, run, say
from figures import Figure, markdown, print_figures
from workloads import GCN_RECIPE

PARTITION = "--method gcod --degree-bounds 4 --parts 12 --groups 2"
COLUMNS = list(itertools.product(["cora", "citeseer"], ["sage", "gcn"]))


@dataclass(frozen=True)
class Setting:
    bits: str
    extras: str = ""

    @property
    def options(self) -> str:
        if "," in self.bits:
            return f"--mixed-bits {self.bits} --weight-bits 8 {self.extras}"
        widths = " ".join(f"--{what}-bits {self.bits}" for what in ("act", "weight", "agg"))
        return f"{widths} {self.extras}"


@dataclass(frozen=True)
class Score:
    valid: float
    test: float
    deviation: float


CHUNKS, DEGREE_QUANT = "--chunk-quant", "--degree-quant"
LOW_EXTRAS = ["", CHUNKS, DEGREE_QUANT, f"{CHUNKS} {DEGREE_QUANT}"]
SETTINGS = [
    Setting("32"),
    Setting("8"),
    Setting("8", CHUNKS),
    *(Setting(bits, extras) for bits in ("4", "2") for extras in LOW_EXTRAS),
    Setting("2,4", CHUNKS),
]


def prepare(directory: str, data: str, name: str) -> None:
    source = quote(Path(data, "planetoid", f"{name}.npz"))
    plain, parts = (quote(Path(directory, name + end)) for end in ("-plain", ""))
    run(f"gnn-import -o {plain} {source} | gnn-partition -o {parts} {PARTITION}")


def score(directory: str, column: tuple[str, str], setting: Setting, runs: int) -> Score:
    name, model = column
    result = run(
        f"gnn-train --json --device cpu --threads 1 --seed 1 --repeat {runs} {GCN_RECIPE} "
        f"--model {model} {setting.options} {quote(Path(directory, name))}"
    ).records[-1]
    say(f"{name} {model} {setting.options}: {100 * result['test']:.1f}")
    return Score(*(100 * result[key] for key in ("valid", "test", "test_std")))


def judge(title: str, scores: dict[Setting, Score]) -> list[Figure]:
    plain = scores[Setting("32")].test
    best = max((s for s in scores if s.bits == "4"), key=lambda s: scores[s].valid)
    return [
        Figure(
            f"{title}, {setting.bits} bits {setting.extras}".strip(),
            f"{scores[setting].test - plain:+.1f} points",
            f"-{most} or better",
            scores[setting].test >= plain - most,
        )
        for setting, most in ((Setting("8"), 1), (best, 3))
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=CPUS)
    args = parser.parse_args()
    data = need_public_data(parser)

    with tempfile.TemporaryDirectory() as directory, ThreadPoolExecutor(args.jobs) as pool:
        for name in {name for name, _ in COLUMNS}:
            prepare(directory, data, name)
        jobs = {
            column: {s: pool.submit(score, directory, column, s, args.runs) for s in SETTINGS}
            for column in COLUMNS
        }
        scores = {column: {s: job.result() for s, job in jobs[column].items()} for column in jobs}

    rows = [["bits", "options", *map(" ".join, COLUMNS)]]
    for s in SETTINGS:
        cells = [f"{scores[c][s].test:.1f} ± {scores[c][s].deviation:.1f}" for c in COLUMNS]
        rows.append([s.bits, s.extras, *cells])
    print(markdown(rows), end="\n\n")
    return print_figures([figure for c in COLUMNS for figure in judge(" ".join(c), scores[c])])


if __name__ == "__main__":
    exit_with(main)
