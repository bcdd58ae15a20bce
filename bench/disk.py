#!/usr/bin/env python3
"""Measure training and prediction on a graph five times the memory budget.

At full scale that is 16M nodes, 400M edges and 128 features in 2G, which needs 46 GB of disk and,
for the comparison in memory, 12 GB of memory. The exit status is 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import contextlib
import os
import re
import shutil
import threading
from collections.abc import Iterator
from pathlib import Path

from commands import BUILD, CPUS, CommandError, Finished, exit_with, quote, run, say
from figures import Figure, print_figures
from workloads import DATA, SAMPLED, TRAIN, UNJUDGED

MOST_TRAFFIC = 65e9
MOST_OVER_LIMIT = 1.3
LEAST_SPEED_UP = 5


def evict(directory: Path) -> None:
    for path in directory.iterdir():
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@contextlib.contextmanager
def uncached(directory: Path) -> Iterator[None]:
    """Keep dropping these files from the page cache, so that every pass reads the disk."""
    done = threading.Event()

    def keep_evicting() -> None:
        while not done.wait(1):
            evict(directory)

    evict(directory)
    thread = threading.Thread(target=keep_evicting)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


class Bench:
    def __init__(self, args: argparse.Namespace) -> None:
        self.scale: float = args.scale
        self.epochs: int = args.epochs
        self.work: Path = args.directory.resolve() / f"disk-{args.scale:g}"
        self.mib: int = args.memory
        self.budget = f"--memory {self.mib}M --scratch-limit {round(28672 * self.scale)}M"

    def run(self, command: str) -> Finished:
        say(command)
        return run(f"cd {quote(self.work)} && {command}")

    def prepare(self) -> None:
        if (self.work / "graph").exists():
            return
        self.work.mkdir(parents=True, exist_ok=True)
        nodes, listed = round(16e6 * self.scale), round(1e5 * self.scale)
        self.run(
            f"gnn-gen -o raw --nodes {nodes} --edges {25 * nodes} --features 128 --classes 40 "
            f"--train-nodes {listed} --valid-nodes {listed // 10} --test-nodes {listed}"
        )
        self.run("gnn-import -o graph raw && rm raw/edge_index.npy && sync -f .")

    def train(self, options: str) -> Finished:
        return self.run(f"{TRAIN} {UNJUDGED} {SAMPLED} --profile {options} graph")

    def within_budget(self, title: str, done: Finished) -> Figure:
        value = f"{done.peak_mib:.0f} MiB"
        return Figure(title, value, f"under {self.mib} MiB", done.peak_mib < self.mib)

    def training(self) -> list[Figure]:
        rates = self.run(f"{quote(BUILD / 'bench/disk/rates')} probe").records[-1]
        loading = self.train("--epochs 0")
        memory = self.train(f"--epochs {self.epochs} -o memory.model")
        with uncached(self.work / "graph"):
            disk = self.train(f"--epochs {self.epochs} {self.budget} -o disk.model")
        say(disk.messages + disk.output)
        profile = disk.records[-1]
        read, written = (profile[f"bytes_{way}"] / self.epochs for way in ("read", "written"))
        seconds = sum(r["seconds"] for r in disk.records if r["event"] == "epoch")
        inclusive = seconds / self.epochs
        epoch = (seconds - profile["first_wait"]) / self.epochs
        in_memory = memory.records[-2]["seconds"]
        extra_cpu = (disk.cpu_seconds - memory.cpu_seconds + loading.cpu_seconds) / self.epochs
        by_traffic = read / rates["read"] + written / rates["write"]
        by_processor = in_memory + extra_cpu / CPUS
        over = epoch / max(by_traffic, by_processor)
        models = [(self.work / f"{name}.model").read_bytes() for name in ("memory", "disk")]
        same = models[0] == models[1]
        most = MOST_TRAFFIC * self.scale
        return [
            Figure(
                "disk", f"{rates['read'] / 1e6:.0f} MB/s read, {rates['write'] / 1e6:.0f} written"
            ),
            Figure("epoch in memory", f"{in_memory:.1f} s"),
            Figure("epoch from disk, first wait apart", f"{epoch:.1f} s"),
            Figure("the same, with its share of that wait", f"{inclusive:.1f} s"),
            Figure("first window's wait", f"{profile['first_wait']:.1f} s"),
            Figure("hit rate", f"{profile['hit_rate']:.1%}"),
            self.within_budget("peak memory, training", disk),
            Figure("model", "same bytes" if same else "differs", "same bytes", same),
            Figure(
                "traffic an epoch",
                f"{read / 1e9:.1f} GB read, {written / 1e9:.1f} written",
                f"{most / 1e9:g} GB in all",
                read + written <= most,
            ),
            Figure("limits", f"{by_traffic:.1f} s by traffic, {by_processor:.1f} s by processor"),
            Figure(
                "epoch over the larger",
                f"{over:.2f}x",
                f"{MOST_OVER_LIMIT}x",
                over <= MOST_OVER_LIMIT,
            ),
            *self.on_demand(disk, epoch),
        ]

    def on_demand(self, disk: Finished, epoch: float) -> list[Figure]:
        resident = re.search(r"with (\d+) of \d+ rows resident", disk.messages)
        if not resident:
            raise CommandError("the features fitted in memory; give a smaller --memory")
        program = f"{quote(BUILD / 'bench/disk/on_demand')} --cache-rows {resident[1]}"
        done = self.run(f"gnn-sample {SAMPLED} --epochs 1 graph | {program} raw/x.npy")
        result = done.records[-1]
        seconds = result["batch_seconds"] * disk.records[0]["batches"]
        rate = result["batch_rows"] / result["batch_seconds"]
        ratio = seconds / epoch
        return [
            Figure("rows on demand, extrapolated", f"{seconds:.0f} s, at {rate:.0f} reads/s"),
            Figure("speed-up", f"{ratio:.1f}x", f"{LEAST_SPEED_UP}x", ratio >= LEAST_SPEED_UP),
        ]

    def prediction(self) -> list[Figure]:
        self.train(f"--epochs 0 {self.budget} -o start.model")
        with uncached(self.work / "graph"):
            done = self.run(
                f"gnn-predict --device cpu --nodes test {self.budget} start.model graph"
            )
        nodes = done.output.count("\n") - 1
        return [
            Figure(f"gnn-predict, {nodes:,} nodes", f"{done.seconds:.0f} s"),
            self.within_budget("peak memory, predicting", done),
        ]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", choices=["training", "prediction"])
    parser.add_argument("--scale", type=float, default=1, help="of the graph and the scratch")
    parser.add_argument("--memory", type=int, default=2048, metavar="MIB")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--directory", type=Path, default=DATA, help="where to work")
    parser.add_argument("--keep", action="store_true", help="leave the graph for the next run")
    args = parser.parse_args()
    bench = Bench(args)
    try:
        bench.prepare()
        figures = [] if args.only == "prediction" else bench.training()
        figures += [] if args.only == "training" else bench.prediction()
    finally:
        if not args.keep:
            shutil.rmtree(bench.work, ignore_errors=True)
    return print_figures(figures)


if __name__ == "__main__":
    exit_with(main)
