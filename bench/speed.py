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
from collections.abc import Generator
from contextlib import ExitStack, closing
from pathlib import Path

import results
from commands import BUILD, CPUS, ENVIRONMENT, CommandError, choose, exit_with, quote, run, say
from figures import duration, number
from report import Limits, Result, chart, describe_method, footnotes, table
from workloads import US, WORKLOADS, Sample, Samples, Workload


def measure_limits() -> Limits:
    lines = run(quote(BUILD / "bench" / "limits")).output.splitlines()
    rates = dict(line.split(maxsplit=1) for line in lines)
    return Limits(float(rates["fma_gflops"]) * 1e9, float(rates["memory_gbps"]) * 1e9)


def describe_machine() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{CPUS} threads of {found[1] if found else os.uname().machine}"


def our_rounds(workload: Workload) -> Generator[Sample]:
    while True:
        yield workload.ours()


def measure(workload: Workload, rounds: int) -> Samples:
    starters = {**workload.peers, US: lambda: our_rounds(workload)}
    samples: Samples = {side: [] for side in starters}
    with ExitStack() as stack:
        sides = {side: stack.enter_context(closing(start())) for side, start in starters.items()}
        for _ in range(workload.rounds or rounds):
            for side, side_rounds in sides.items():
                sample = next(side_rounds)
                samples[side].append(sample)
                accuracy = f", valid {number(sample.valid, '.4f')}".removesuffix(", valid -")
                say(f"{workload.name}: {side} {duration(sample.seconds)}{accuracy}")
    return samples


def persist(workload: Workload, rounds: int) -> Samples:
    """DGL's sampler sometimes crashes on 32-bit ids, so a workload gets a second try."""
    try:
        return measure(workload, rounds)
    except CommandError as error:
        say(f"trying again after {error}")
        return measure(workload, rounds)


def parse_args() -> argparse.Namespace:
    names = [workload.name for workload in WORKLOADS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"default: all of {', '.join(names)}")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--results", type=Path, metavar="FILE.json", help="keep the rows here, and reuse the others"
    )
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="drawn if no row is missing")
    args = parser.parse_args()
    chosen = choose(parser, args.workloads, names, "workload")
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    args.workloads = [w for w in WORKLOADS if w.name in chosen]
    return args


def print_report(rows: list[Result], limits: Limits, earlier: list[str]) -> None:
    print(table(rows))
    print(
        f"\n{describe_method(rows)}. Limits: {limits.flops_per_second / 1e9:.0f} GFLOP/s, "
        f"{limits.bytes_per_second / 1e9:.1f} GB/s. Peak memory is ours / DGL's / PyG's."
    )
    for note in footnotes(rows):
        print(note)
    if earlier:
        print(f"From earlier runs: {', '.join(earlier)}.")


def main() -> int:
    args = parse_args()
    ENVIRONMENT.update(dict.fromkeys(("GNN_THREADS", "OMP_NUM_THREADS"), str(CPUS)))
    limits, machine = measure_limits(), describe_machine()
    known = results.load(args.results, machine) if args.results else {}
    earlier = [name for name in known if known[name].workload not in args.workloads]
    for workload in args.workloads:
        known.pop(workload.name, None)
        try:
            samples = workload.settle(persist(workload, args.rounds))
            known[workload.name] = Result(workload, samples, limits, machine)
        except CommandError as error:
            say(f"{workload.name}: {error}")
        if args.results:
            results.save(args.results, known)
    rows = [known[workload.name] for workload in WORKLOADS if workload.name in known]
    if rows:
        print_report(rows, limits, earlier)
    if args.chart and len(rows) == len(WORKLOADS):
        args.chart.write_text(chart(rows), encoding="utf-8")
    failed = any(workload.name not in known for workload in args.workloads)
    return int(failed or not all(met for row in rows for met in row.verdicts().values()))


if __name__ == "__main__":
    exit_with(main)
