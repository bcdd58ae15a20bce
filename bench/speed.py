#!/usr/bin/env python3
"""Time gnnmill, DGL and PyG in turn on the same work, on the CPU, and print one table.

Times are medians over the rounds, and include sampling and gathering. A workload's limit is the
larger of its dense arithmetic over the machine's FMA rate and its unavoidable traffic over the
memory bandwidth. Every side gets all the CPUs that this process may use; taskset narrows them.
The exit status is 1 if a workload fails or misses a target.
"""

from __future__ import annotations

import argparse
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path

from commands import BUILD, ENVIRONMENT, CommandError, quote, run, say
from report import US, Limits, Result, chart, duration, number, table
from workloads import WORKLOADS, Sample, Workload


def measure_limits() -> Limits:
    lines = run(quote(BUILD / "bench" / "limits")).output.splitlines()
    rates = dict(line.split(maxsplit=1) for line in lines)
    return Limits(float(rates["fma_gflops"]) * 1e9, float(rates["memory_gbps"]) * 1e9)


def describe_machine(threads: int) -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{threads} threads of {found[1] if found else os.uname().machine}"


def persist(time_peer: Callable[[], Sample]) -> Sample:
    """DGL's sampler sometimes crashes on 32-bit ids, so a peer gets a second try."""
    try:
        return time_peer()
    except CommandError as error:
        say(f"trying again after {error}")
        return time_peer()


def measure(workload: Workload, rounds: int) -> Result:
    samples: dict[str, list[Sample]] = {side: [] for side in (*workload.peers, US)}
    for _ in range(rounds):
        latest = {side: persist(time_peer) for side, time_peer in workload.peers.items()}
        latest[US] = workload.ours(next(iter(latest.values())))
        for side, sample in latest.items():
            samples[side].append(sample)
            accuracy = f", valid {number(sample.valid, '.4f')}".removesuffix(", valid -")
            say(f"{workload.name}: {side} {duration(sample.seconds)}{accuracy}")
    return Result(workload, samples)


def parse_args() -> argparse.Namespace:
    names = [workload.name for workload in WORKLOADS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"default: all of {', '.join(names)}")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=Path, metavar="FILE.svg")
    args = parser.parse_args()
    if unknown := set(args.workloads) - set(names):
        parser.error(f"no workload {unknown.pop()}; choose from {', '.join(names)}")
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    args.workloads = [w for w in WORKLOADS if w.name in (args.workloads or names)]
    return args


def main() -> int:
    args = parse_args()
    threads = len(os.sched_getaffinity(0))
    ENVIRONMENT.update(dict.fromkeys(("GNN_THREADS", "OMP_NUM_THREADS"), str(threads)))
    limits, results = measure_limits(), []
    for workload in args.workloads:
        try:
            results.append(measure(workload, args.rounds))
        except CommandError as error:
            say(f"{workload.name}: {error}")
    machine = f"{describe_machine(threads)}; medians of {args.rounds} alternating runs"
    print(table(results, limits))
    print(
        f"\n{machine}. Limits: {limits.flops_per_second / 1e9:.0f} GFLOP/s, "
        f"{limits.bytes_per_second / 1e9:.1f} GB/s. Peak memory is ours / DGL's / PyG's."
    )
    if len(results) < len(args.workloads):
        return 1
    if args.chart:
        args.chart.write_text(chart(results, machine), encoding="utf-8")
    return int(not all(met for result in results for met in result.verdicts().values()))


if __name__ == "__main__":
    sys.exit(main())
