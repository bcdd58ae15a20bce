#!/usr/bin/env python3
"""Time a PinSAGE batch beside DGL's, and train the defaults on both public logs of film ratings.

The batch is that of DGL's benchmark, on movielens-small with id embeddings alone. The sides take
turns, warm-up is left out, and DGL gets the fastest of its arrangements of threads. The data is
under $GNN_TEST_DATA. The exit status is 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from commands import PUBLIC_DATA, exit_with, in_turn, need_public_data, quote, run, run_script, say
from figures import Figure, print_figures

DGL_SETTING = (
    "--pairs item --history 1 --negatives 0 --popular-negatives 0 --loss margin --walks 10 "
    "--walk-length 2 --stop-probability 0.5 --neighbors 3 --layers 2 --hidden 16 --batch-size 32 "
    "--lr 3e-5 --weight-decay 0 --dropout 0.5 --input-dropout 0"
)
ARRANGEMENTS = ["", "--threads 1", "--threads 1 --workers 1"]
TRAIN = "gnn-train --model pinsage --device cpu --json"
SPEED_UP = 15
MOST_SECONDS = 120


@dataclass(frozen=True)
class Log:
    """The figures are test hits@10. They are recorded, and not measured again."""

    name: str
    suffix: str
    recipe: float  # on DGL's sampler: ids alone, width 64, 4,000 batches of 1,024
    neighbors: float  # item kNN, by cosine, over the whole history

    def prepare(self, directory: Path, features: bool) -> str:
        folder, dataset = Path(PUBLIC_DATA or "", self.name), quote(directory / self.name)
        items = f"--items {quote(folder / f'movies.{self.suffix}')}" if features else ""
        ratings = quote(folder / f"ratings.{self.suffix}")
        run(f"gnn-import -o {dataset} --bipartite {items} {ratings} | gnn-split")
        return dataset


MOVIETWEETINGS = Log("movietweetings", "dat", 0.121, 0.121)
MOVIELENS = Log("movielens-small", "csv", 0.046, 0.063)


def our_batch(dataset: str) -> float:
    """The first epoch is the warm-up."""
    options = f"{DGL_SETTING} --epochs 2 --batches-per-epoch 3000 --eval-every 0 --no-test"
    epoch = run(f"{TRAIN} {options} {dataset}").records[1]
    return float(epoch["seconds"] / epoch["batches"])


def dgl_batch(npz: str, arrangement: str) -> float:
    done = run_script("dgl", "peer_pinsage.py", f"--data {npz} --steps 200 {arrangement}")
    seconds = float(done.records[-1]["step_seconds"])
    say(f"DGL {arrangement or 'on all threads'}: {1000 * seconds:.2f} ms")
    return seconds


def compare_batches(directory: Path, rounds: int) -> Figure:
    dataset, npz = MOVIELENS.prepare(directory, features=False), quote(directory / "events.npz")
    run(f"gnn-export -o {npz} {dataset}")
    fastest = min(ARRANGEMENTS, key=lambda arrangement: dgl_batch(npz, arrangement))
    ours, theirs = in_turn(rounds, lambda: our_batch(dataset), lambda: dgl_batch(npz, fastest))
    return Figure(
        "a batch at DGL's setting",
        f"{1000 * ours:.3f} ms; DGL {1000 * theirs:.2f} ms; {theirs / ours:.1f}x",
        f"{SPEED_UP}x",
        theirs / ours >= SPEED_UP,
    )


def judge_defaults(log: Log, directory: Path, runs: int) -> list[Figure]:
    dataset = log.prepare(directory, features=True)
    finished = [run(f"{TRAIN} --seed {seed} {dataset}") for seed in range(runs)]
    results = [done.records[-1] for done in finished]
    hits, ndcg = ([result[key] for result in results] for key in ("hits", "ndcg"))
    mean, seconds = statistics.mean(hits), max(done.seconds for done in finished)
    spread = f" ± {statistics.stdev(hits):.3f} over {runs} seeds" if runs > 1 else ""
    popular = results[0]["popular_test"]
    return [
        Figure(
            f"{log.name}, test hits@10",
            f"{mean:.3f}{spread}",
            f"DGL's recipe {log.recipe}; popular {popular:.3f}; item kNN {log.neighbors}",
            mean >= max(log.recipe, popular, log.neighbors),
        ),
        Figure(f"{log.name}, test NDCG@10", f"{statistics.mean(ndcg):.3f}"),
        Figure(
            f"{log.name}, slowest training",
            f"{seconds:.1f} s",
            f"{MOST_SECONDS} s",
            seconds <= MOST_SECONDS,
        ),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="of the timing; 0 leaves it out")
    parser.add_argument("--runs", type=int, default=1, help="seeds to train; 0 leaves that out")
    args = parser.parse_args()
    need_public_data(parser)

    figures = []
    with tempfile.TemporaryDirectory() as directory:
        if args.rounds:
            figures.append(compare_batches(Path(directory), args.rounds))
        for log in (MOVIETWEETINGS, MOVIELENS) if args.runs else ():
            figures += judge_defaults(log, Path(directory), args.runs)
    return print_figures(figures)


if __name__ == "__main__":
    exit_with(main)
