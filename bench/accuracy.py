#!/usr/bin/env python3
"""Train on the public graphs under $GNN_TEST_DATA, and set our test figures beside PyG's.

Each figure is the mean and deviation, over seeds, of the test metric at the best validation epoch.
PyG's are recorded here, from PyG 2.7.0 with the same settings; the spline's is the one in Fey et
al., 2018. The exit status is 1 if a mean falls below its floor.
"""

from __future__ import annotations

import argparse
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from commands import choose, exit_with, need_public_data, quote, run, say
from figures import markdown
from workloads import GCN_RECIPE, SPLINE_RECIPE


@dataclass(frozen=True)
class Row:
    name: str
    source: str  # gnn-import's operands
    options: str
    pyg: float
    floor: float
    before: str = "cat"  # what comes between the manifest and the trainer
    runs: int = 10


CORA = "planetoid/cora.npz"
ROWS = [
    Row(
        "cora-pipeline", "--undirected linqs/cora.tgz", "--model sage", 87.9, 86.5,
        "gnn-split --seed {seed} | gnn-sample --fanout 10,10 --seed {seed}", runs=5,
    ),
    Row(
        "tolokers-sage", "--undirected heterophilous/tolokers.npz",
        "--model sage --fanout 10,10 --hidden 64 --batch-size 256 --lr 0.01 --epochs 30 "
        "--metric auc", 79.5, 78.5,
    ),
    Row("cora-gcn", CORA, f"{GCN_RECIPE} --model gcn", 81.7, 80.7),
    Row("cora-sage", CORA, f"{GCN_RECIPE} --model sage", 81.2, 80.2),
    Row("cora-gat", CORA, f"{GCN_RECIPE} --model gat --hidden 8 --heads 8", 81.5, 80.5),
    Row("cora-agnn", CORA, f"{GCN_RECIPE} --model agnn", 81.1, 80.1),
    Row("cora-gin", CORA, f"{GCN_RECIPE} --model gin", 76.2, 75.2),
    Row("citeseer-gcn", "planetoid/citeseer.npz", f"{GCN_RECIPE} --model gcn", 70.6, 69.6),
    Row(
        "cora-spline", CORA, SPLINE_RECIPE, 89.5, 88.0,
        "gnn-split --seed {seed} --method random --fractions 0.630724,0.184638,0.184638",
    ),
]  # fmt: skip


def scores(row: Row, runs: int, data: str, device: str) -> list[float]:
    with tempfile.TemporaryDirectory() as directory:
        dataset, manifest = (quote(Path(directory, name)) for name in ("dataset", "manifest"))
        run(f"cd {quote(data)} && gnn-import -o {dataset} {row.source} >{manifest}")
        pipeline = (
            f"<{manifest} {row.before} | "
            f"gnn-train --json --device {device} --seed {{seed}} {row.options}"
        )
        return [
            100 * run(pipeline.replace("{seed}", str(seed))).records[-1]["test"]
            for seed in range(1, runs + 1)
        ]


def main() -> int:
    names = [row.name for row in ROWS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"default: all of {', '.join(names)}")
    parser.add_argument("--runs", type=int, help="default: ten, or five for the pipeline")
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    chosen = choose(parser, args.rows, names, "row")
    data = need_public_data(parser)

    lines, missed = [["data and model", "gnnmill", "runs", "PyG", "floor"]], False
    for row in (row for row in ROWS if row.name in chosen):
        figures = scores(row, args.runs or row.runs, data, args.device)
        say(f"{row.name}: {' '.join(f'{figure:.1f}' for figure in figures)}")
        mean = statistics.mean(figures)
        spread = f" ± {statistics.stdev(figures):.1f}" if len(figures) > 1 else ""
        floor = f"{row.floor}" if mean >= row.floor else f"{row.floor} MISSED"
        missed |= mean < row.floor
        lines.append([row.name, f"{mean:.1f}{spread}", f"{len(figures)}", f"{row.pyg}", floor])
    print(markdown(lines))
    return int(missed)


if __name__ == "__main__":
    exit_with(main)
