#!/usr/bin/env python3
"""Time each command on one thread and on all, and on a graph and on one a tenth its size.

The serial share is of the command's processor time, and is found from how long the other threads
sat idle. Waiting for the disk counts as serial. The bound is what Amdahl's law would then allow on
16 cores. The last columns compare the larger graph with the smaller: in work, which for a sampled
stage is the size of its samples, and in time. Each run is the quickest of the rounds, for the whole
command.
"""

from __future__ import annotations

import argparse
import contextlib
import tempfile

from commands import CPUS, Finished, exit_with, run, say
from figures import duration, markdown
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
    "50 full gcn epochs": f"{TRAIN} {UNJUDGED} {FULL_GCN} --epochs 50 {{name}}.manifest",
    "predict": "gnn-predict --device cpu {name}.model {name}.manifest >/dev/null",
}
SAMPLE_BYTES = f"gnn-sample {SAMPLED} --epochs 1 {{name}}.manifest | wc -c"


def run_on(stage: str, nodes: int, threads: int, rounds: int = 1) -> Finished:
    command = stage.format(name=f"graph-{nodes}", nodes=nodes, edges=14 * nodes, train=nodes // 50)
    runs = (run(f"GNN_THREADS={threads} {command}") for _ in range(rounds))
    return min(runs, key=lambda done: done.seconds)


def serial_share(done: Finished, threads: int) -> float:
    """While one thread works alone, the rest are idle."""
    alone = (threads * done.seconds - done.cpu_seconds) / (threads - 1)
    return min(max(alone / done.cpu_seconds, 0), 1)


def growth_of_work(stage: str, nodes: int, threads: int) -> float:
    if SAMPLED not in stage:
        return 10
    larger, smaller = (int(run_on(SAMPLE_BYTES, n, threads).output) for n in (nodes, nodes // 10))
    return larger / smaller


def measure(stage: str, nodes: int, threads: int, rounds: int) -> list[str]:
    alone = run_on(stage, nodes, 1, rounds)
    together = run_on(stage, nodes, threads, rounds)
    tenth = run_on(stage, nodes // 10, threads, rounds)
    serial = serial_share(together, threads)
    return [
        duration(alone.seconds),
        duration(together.seconds),
        f"{alone.seconds / together.seconds:.2f}x",
        f"{serial:.1%}",
        f"{1 / (serial + (1 - serial) / 16):.1f}x",
        f"{growth_of_work(stage, nodes, threads):.1f}x",
        f"{together.seconds / tenth.seconds:.1f}x",
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1_000_000, help="of the larger graph")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--threads", type=int, default=CPUS)
    args = parser.parse_args()
    if args.threads < 2:
        parser.error("this needs two threads or more")

    timings = ["1 thread", f"{args.threads} threads", "speed-up", "serial", "bound on 16"]
    rows = [["command", *timings, "work, over a tenth's", "time, likewise"]]
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        for name, stage in STAGES.items():
            rows.append([name, *measure(stage, args.nodes, args.threads, args.rounds)])
            say("  ".join(rows[-1]))
    print(markdown(rows))
    return 0


if __name__ == "__main__":
    exit_with(main)
