#!/usr/bin/env python3
"""Measure gnn-import against its targets. The exit status is 1 if it misses one.

speed    12M text edges to finished shards, against a CSR in memory by pyarrow and scipy
bounded  200M text edges with string ids and 4 GB of features in 512M, against a tenth of that
npz      an npz with a member over 4 GiB in 512M, against the same arrays as npy files

At full scale the last two need 30 GB of disk, which they free.
"""

from __future__ import annotations

import argparse
import statistics
import tempfile
from pathlib import Path

from commands import (
    BENCH,
    CommandError,
    Finished,
    choose,
    exit_with,
    python_of,
    quote,
    run,
    run_script,
    say,
)
from figures import Figure, print_figures
from workloads import DATA, PRODUCTS

LEAST_SPEED_UP = 3
MOST_GROWTH = 15


def identity(done: Finished) -> tuple[str, int, int]:
    """Return the digest, the nodes and the edges that a manifest states."""
    line = next(line for line in done.output.splitlines() if line.startswith("dataset "))
    _, digest, nodes, edges = line.split()
    return digest, int(nodes), int(edges)


def make_large(what: str, nodes: int, options: str = "") -> str:
    script = quote(BENCH / "peers" / "make_large.py")
    return f"{quote(python_of('pyg'))} {script} {what} --nodes {nodes} {options}"


def within_budget(title: str, done: Finished, mib: int) -> Figure:
    value = f"{done.seconds:.1f} s, {done.peak_mib:.0f} MiB"
    return Figure(title, value, f"under {mib} MiB", done.peak_mib < mib)


def speed(args: argparse.Namespace, work: Path) -> list[Figure]:
    edges = quote(PRODUCTS.npz.with_suffix(".el"))
    ours, theirs = [], []
    for round_number in range(args.rounds):
        peer = run_script("pyg", "peer_csr.py", edges).records[-1]
        done = run(f"gnn-import -o {quote(work / str(round_number))} {edges}")
        if identity(done)[2] != peer["edges"]:
            message = f"stored {identity(done)[2]} edges, but scipy has {peer['edges']}"
            raise CommandError(message)
        theirs.append(peer["seconds"])
        ours.append(done.seconds)
        say(f"speed: pyarrow and scipy {theirs[-1]:.3f} s, gnnmill {ours[-1]:.3f} s")
    ratio = statistics.median(theirs) / statistics.median(ours)
    return [
        Figure("pyarrow and scipy, CSR in memory", f"{statistics.median(theirs):.3f} s"),
        Figure("gnn-import, finished shards", f"{statistics.median(ours):.3f} s"),
        Figure("speed-up", f"{ratio:.1f}x", f"{LEAST_SPEED_UP}x", ratio >= LEAST_SPEED_UP),
    ]


def bounded(args: argparse.Namespace, work: Path) -> list[Figure]:
    figures, seconds = [], []
    for scale in (args.scale / 10, args.scale):
        nodes, edges = round(10_000_000 * scale), round(200_000_000 * scale)
        say(f"bounded: generating {edges:,} edges")
        inside = f"cd {quote(work)} &&"
        run(f"{inside} {make_large('text', nodes, f'--edges {edges}')}")
        run(f"{inside} {make_large('features', nodes)} >x.npy && sync -f .")
        files = "--nodes nodes.tsv --features x.npy edges.tsv"
        done = run(f"{inside} gnn-import -o graph --memory {args.memory}M {files}")
        run(f"{inside} gnn-info --check graph && rm -r graph *.tsv x.npy")
        title = f"{edges:,} edges, {nodes * 400 / 1e9:.2f} GB of features"
        figures.append(within_budget(title, done, args.memory))
        seconds.append(done.seconds)
        say(f"bounded: {figures[-1].value}")
    growth = seconds[1] / seconds[0]
    return [*figures, Figure("growth", f"{growth:.1f}x", f"{MOST_GROWTH}x", growth <= MOST_GROWTH)]


def npz(args: argparse.Namespace, work: Path) -> list[Figure]:
    nodes = round(11_000_000 * args.scale)
    inside = f"cd {quote(work)} &&"
    command = f"gnn-import -o graph --memory {args.memory}M"
    say(f"npz: generating {nodes:,} rows")
    run(f"{inside} {make_large('npz', nodes, f'--edges {nodes}')} && sync -f .")
    done = run(f"{inside} {command} graph.npz")
    run(f"{inside} rm -r graph graph.npz")
    again = run(f"{inside} {make_large('features', nodes)} | {command} --features - edges.npy")
    same = identity(done) == identity(again)
    return [
        within_budget(f"npz member of {nodes * 400 / 2**30:.2f} GiB", done, args.memory),
        Figure("its digest against the npy files'", "same" if same else "differs", "same", same),
    ]


PARTS = {"speed": speed, "bounded": bounded, "npz": npz}


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help="default: all")
    parser.add_argument("--rounds", type=int, default=5, help="for speed")
    parser.add_argument("--scale", type=float, default=1, help="for bounded and npz")
    parser.add_argument("--memory", type=int, default=512, metavar="MIB", help="likewise")
    parser.add_argument("--directory", type=Path, default=DATA, help="where to work")
    args = parser.parse_args()
    args.parts = choose(parser, args.parts, PARTS, "part")
    return args


def main() -> int:
    args = parse_args()
    figures: list[Figure] = []
    args.directory.mkdir(parents=True, exist_ok=True)
    for name in args.parts:
        with tempfile.TemporaryDirectory(dir=args.directory) as work:
            try:
                figures += PARTS[name](args, Path(work).resolve())
            except CommandError as error:
                say(f"{name}: {error}")
                figures.append(Figure(name, "failed", "to finish", met=False))
    return print_figures(figures)


if __name__ == "__main__":
    exit_with(main)
