#!/usr/bin/env python3
"""Time an epoch on one rank and on several, each of one thread, and project the traffic to GPUs.

The runs alternate, and each time is the least of the rounds' median epochs. The projection is
arithmetic, and no measurement: a ring all-reduce that overlaps nothing, after a step that each GPU
takes on a batch of its own size.
"""

from __future__ import annotations

import argparse
import re
from dataclasses import dataclass

from commands import CommandError, exit_with, run, say
from figures import Figure, markdown, print_figures
from workloads import ARXIV, SAMPLED, TRAIN, UNJUDGED

MPIRUN = "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun --bind-to none"
TARGET = 1.5  # for two ranks
GPU_COUNTS = (8, 16, 32, 64)
SMALL_EXCHANGES = 3  # before the gradients: the seeds' weights, and two meetings


@dataclass(frozen=True)
class Link:
    name: str
    bytes_per_second: float
    hop_seconds: float


LINKS = (Link("100 Gbit/s", 12.5e9, 5e-6), Link("10 Gbit/s", 1.25e9, 30e-6))


@dataclass(frozen=True)
class Training:
    epoch_seconds: float
    losses: list[float]
    gradient_bytes: int


def train(ranks: int, options: str) -> Training:
    launcher = f"{MPIRUN} -n {ranks}" if ranks > 1 else ""
    done = run(f"{launcher} {TRAIN} {UNJUDGED} {SAMPLED} --threads 1 {options} </dev/null")
    summed = re.search(rf"{ranks} ranks .* sum (\d+) bytes", done.messages)
    if ranks > 1 and not summed:
        raise CommandError(f"the ranks did not form one job:\n{done.messages}")
    losses = [record["loss"] for record in done.records if record["event"] == "epoch"]
    return Training(done.records[-1]["seconds"], losses, int(summed[1]) if summed else 0)


def sent_bytes(gradient_bytes: int, ranks: int) -> float:
    """Return what each rank of a ring sends in one all-reduce."""
    return 2 * (ranks - 1) / ranks * gradient_bytes


def exchange_seconds(gradient_bytes: int, ranks: int, link: Link) -> float:
    hops = 2 * (ranks - 1) + SMALL_EXCHANGES * (ranks - 1).bit_length()
    return sent_bytes(gradient_bytes, ranks) / link.bytes_per_second + hops * link.hop_seconds


def projection(gradient_bytes: int, step_seconds: float) -> str:
    rows = [["GPUs", "sent by each"]]
    for link in LINKS:
        rows[0] += [f"exchange at {link.name}", "throughput"]
    for count in GPU_COUNTS:
        row = [str(count), f"{sent_bytes(gradient_bytes, count) / 1e6:.2f} MB"]
        for link in LINKS:
            exchange = exchange_seconds(gradient_bytes, count, link)
            gain = count * step_seconds / (step_seconds + exchange)
            row += [f"{exchange * 1e3:.2f} ms", f"{gain:.1f}x"]
        rows.append(row)
    return markdown(rows)


def compare(alone: list[Training], shared: list[Training], ranks: int) -> list[Figure]:
    one, many = (min(each.epoch_seconds for each in side) for side in (alone, shared))
    drift = max(abs(a - b) for a, b in zip(alone[0].losses, shared[0].losses, strict=True))
    summed = shared[0].gradient_bytes
    judged = (f"{TARGET}x", one / many >= TARGET) if ranks == 2 else ()
    return [
        Figure("epoch, 1 rank", f"{one:.2f} s"),
        Figure(f"epoch, {ranks} ranks", f"{many:.2f} s"),
        Figure("speed-up", f"{one / many:.2f}x", *judged),
        Figure("largest difference in loss", f"{drift:.1e}"),
        Figure("gradients summed in a step", f"{summed:,} bytes"),
        Figure("sent by each rank in a step", f"{sent_bytes(summed, ranks):,.0f} bytes"),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--batches", type=int, default=20, help="in each of three epochs")
    parser.add_argument("--dataset", help="in place of arxiv-size")
    parser.add_argument("--gpu-step", type=float, default=5, help="assumed, in milliseconds")
    args = parser.parse_args()
    if args.ranks < 2:
        parser.error("this needs two ranks or more")

    dataset = args.dataset or ARXIV.dataset
    options = f"--model sage --epochs 3 --max-batches {args.batches} {dataset}"
    alone, shared = [], []
    for number in range(args.rounds):
        say(f"round {number + 1} of {args.rounds}")
        alone.append(train(1, options))
        shared.append(train(args.ranks, options))
    status = print_figures(compare(alone, shared, args.ranks))
    print(f"\nA projection, for a step of {args.gpu_step:g} ms on each GPU:\n")
    print(projection(shared[0].gradient_bytes, args.gpu_step / 1000))
    return status


if __name__ == "__main__":
    exit_with(main)
