#!/usr/bin/env python3
"""Measure gnn-blocks and gnn-partition on graphsaint-arxiv, undirected, from GNN_TEST_DATA.

blocks  the whole command's time. The exit status is 1 if it misses its target
orders  what each reordering costs, and what it does to the tiles and to gnn-bench's SpMM
"""

from __future__ import annotations

import argparse
import csv
import statistics
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from commands import PUBLIC_DATA, choose, exit_with, need_public_data, quote, run, say
from figures import Figure, duration, markdown, print_figures
from workloads import DATA

MOST_SECONDS = 0.15
ORDERS = [
    "--method degree",
    "--method gcod",
    "--method metis --parts 12",
    "--method metis --parts 256",
    "--method metis --parts 2048",
]


@dataclass
class Order:
    title: str
    dataset: str
    cost: str = "-"
    spmm: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))


def blocks(args: argparse.Namespace, graph: str) -> int:
    command = f"exec gnn-blocks --threads {args.threads} {graph}"
    run(command)
    times = [run(command).seconds for _ in range(3 * args.rounds)]
    median = statistics.median(times)
    title = f"gnn-blocks, {args.threads} threads, median of {len(times)}"
    value = f"{median:.3f} s ({min(times):.3f} to {max(times):.3f})"
    return print_figures([Figure(title, value, f"under {MOST_SECONDS} s", median < MOST_SECONDS)])


def reorder(args: argparse.Namespace, graph: str, options: str, output: str) -> Order:
    say(f"gnn-partition {options}")
    done = run(f"gnn-partition --threads {args.threads} -o {output} {options} {graph}")
    return Order(options, output, f"{done.seconds:.1f} s, {done.peak_mib:.0f} MiB")


def time_spmm(args: argparse.Namespace, order: Order) -> None:
    options = f"--threads {args.threads} --device {args.device} --dim {args.dim} --repeat 5"
    done = run(f"gnn-bench --kernel spmm {options} {order.dataset}")
    for row in csv.DictReader(done.output.splitlines(), delimiter="\t"):
        order.spmm[f"{row['kernels']} {row['dim']}"].append(float(row["seconds"]))


def table_row(order: Order) -> list[str]:
    about = run(f"gnn-info --json {order.dataset}").records[0]
    return [
        order.title,
        order.cost,
        f"{about['edge_cut'] / about['edges']:.1%}" if "edge_cut" in about else "-",
        f"{about['tiles']:,}",
        f"{about['edges_per_tile']:.1f}",
        *(duration(statistics.median(times)) for times in order.spmm.values()),
    ]


def orders(args: argparse.Namespace, graph: str) -> int:
    """The orders take turns in each round, so that a drift in the machine's speed hits all."""
    made = [reorder(args, graph, options, f"{graph}-{i}") for i, options in enumerate(ORDERS)]
    compared = [Order("as imported", graph), *made]
    for order in compared:
        run(f"gnn-blocks {order.dataset}")
    for _ in range(args.rounds):
        for order in compared:
            time_spmm(args, order)
    header = ["order", "gnn-partition", "edge cut", "tiles", "edges a tile"]
    header += [f"SpMM {name}" for name in compared[0].spmm]
    print(markdown([header, *map(table_row, compared)]))
    return 0


PARTS = {"blocks": blocks, "orders": orders}


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help="default: all")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--device", default="auto", help="for SpMM")
    parser.add_argument("--dim", default="16,128", help="likewise")
    args = parser.parse_args()
    args.parts = choose(parser, args.parts, PARTS, "part")
    need_public_data(parser)
    return args


def main() -> int:
    args = parse_args()
    DATA.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=DATA) as work:
        graph = quote(Path(work, "arxiv"))
        run(f"gnn-import -o {graph} --undirected {quote(f'{PUBLIC_DATA}/graphsaint-arxiv')}")
        return max(PARTS[name](args, graph) for name in args.parts)


if __name__ == "__main__":
    exit_with(main)
