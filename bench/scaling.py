#!/usr/bin/env python3
"""Time each command on one thread and on all, and on a graph and on one a tenth its size.

The serial share is the one that explains the speed-up by Amdahl's law, and the bound is what that
share would allow on 16 cores. Contention for memory and disk counts as serial. Each time is the
least of the rounds, for the whole command.
"""

from __future__ import annotations

import argparse
import contextlib
import os
import tempfile

from commands import markdown, run, say
from report import duration
from workloads import FULL_GCN, SAMPLED, TRAIN, UNJUDGED

GRAPH = "--nodes {nodes} --edges {edges} --features 128 --classes 40 --train-nodes {train}"
EPOCH = f"{TRAIN} {UNJUDGED} {SAMPLED} --epochs 1"

# In order: each may use what the earlier ones wrote.
STAGES = {
    "generate": f"gnn-gen -o {{name}}.npz {GRAPH}",
    "import": "gnn-import -o {name} {name}.npz >{name}.manifest",
    "sample": f"gnn-sample {SAMPLED} --epochs 10 {{name}}.manifest >/dev/null",
    "sage epoch": f"{EPOCH} --model sage -o {{name}}.model {{name}}.manifest",
    "gat epoch": f"{EPOCH} --model gat {{name}}.manifest",
    "20 full gcn epochs": f"{TRAIN} {UNJUDGED} {FULL_GCN} {{name}}.manifest",
    "predict": "gnn-predict --device cpu {name}.model {name}.manifest >/dev/null",
}


def seconds(stage: str, nodes: int, threads: int, rounds: int) -> float:
    command = stage.format(name=f"graph-{nodes}", nodes=nodes, edges=14 * nodes, train=nodes // 50)
    return min(run(f"GNN_THREADS={threads} {command}").seconds for _ in range(rounds))


def measure(stage: str, nodes: int, threads: int, rounds: int) -> list[str]:
    alone = seconds(stage, nodes, 1, rounds)
    together = seconds(stage, nodes, threads, rounds)
    tenth = seconds(stage, nodes // 10, threads, rounds)
    serial = min(max((threads * together / alone - 1) / (threads - 1), 0), 1)
    return [
        duration(alone),
        duration(together),
        f"{alone / together:.2f}x",
        f"{serial:.0%}",
        f"{1 / (serial + (1 - serial) / 16):.1f}x",
        f"{together / tenth:.1f}x",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1_000_000, help="of the larger graph")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()
    if args.threads < 2:
        parser.error("this needs two threads or more")

    header = ["1 thread", f"{args.threads} threads", "speed-up", "serial", "bound", "10x the size"]
    rows = [["command", *header]]
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        for name, stage in STAGES.items():
            say(name)
            rows.append([name, *measure(stage, args.nodes, args.threads, args.rounds)])
    print(markdown(rows))


if __name__ == "__main__":
    main()
