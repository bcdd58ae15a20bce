#!/usr/bin/env python3
"""What quantised training costs, and what inference on bytes gains, on the CPU.

The two sides of a ratio run in turn, and each time is the median over rounds. The exit status is 1
if a target is missed.
"""

from __future__ import annotations

import argparse
from dataclasses import dataclass
from functools import partial

from commands import choose, exit_with, in_turn, quote, run, say
from figures import Figure, print_figures
from workloads import (
    ARXIV,
    CORA,
    DATA,
    FULL_GCN,
    GCN_RECIPE,
    PRODUCTS,
    SAMPLED,
    TRAIN,
    UNJUDGED,
    Graph,
    inference_seconds,
)

EIGHT_BITS = "--act-bits 8 --weight-bits 8 --agg-bits 8"
MIXED = "--weight-bits 8 --mixed-bits 2,4"
BATCHES = f"{SAMPLED} --epochs 3 --max-batches 3"
MOST_COST, LEAST_GAIN, MOST_LOSS = 1.3, 2, 0.5


@dataclass(frozen=True)
class Step:
    name: str
    title: str
    graph: Graph
    options: str
    quantised: str = EIGHT_BITS


STEPS = [
    Step("sage", "sage batch", ARXIV, f"{BATCHES} --model sage"),
    Step("products", "sage batch", PRODUCTS, f"{BATCHES} --model sage"),
    Step("gcn", "gcn batch", ARXIV, f"{BATCHES} --model gcn"),
    Step("gin", "gin batch", ARXIV, f"{BATCHES} --model gin"),
    Step(
        "chunks", "sage batch, mixed widths and Degree-Quant", ARXIV, f"{BATCHES} --model sage",
        f"{MIXED} --degree-quant",
    ),
    Step("full", "full-graph gcn epoch", ARXIV, FULL_GCN),
    Step("cora", "full-graph sage epoch", CORA, f"{GCN_RECIPE} --model sage"),
]  # fmt: skip


def partitioned(graph: Graph) -> str:
    path = quote(DATA / f"{graph.name}.chunks")
    run(f"gnn-partition -o {path} --method degree --degree-bounds 8,32 {graph.dataset}")
    return path


def step_seconds(options: str, dataset: str) -> float:
    records = run(f"{TRAIN} {UNJUDGED} {options} {dataset}").records
    return float(records[-1]["seconds"] / records[0]["batches"])


def time_step(step: Step, rounds: int) -> Figure:
    dataset = partitioned(step.graph) if MIXED in step.quantised else step.graph.dataset
    plain, quantised = in_turn(
        rounds,
        partial(step_seconds, step.options, dataset),
        partial(step_seconds, f"{step.options} {step.quantised}", dataset),
    )
    return Figure(
        f"{step.title}, {step.graph.name}",
        f"{1e3 * quantised:.3g} ms over {1e3 * plain:.3g} ms: {quantised / plain:.2f}x",
        f"at most {MOST_COST}x",
        quantised / plain <= MOST_COST,
    )


def trained(name: str, options: str) -> str:
    path = quote(DATA / f"{PRODUCTS.name}.{name}.model")
    say(f"training {path}")
    run(f"{TRAIN} {UNJUDGED} {SAMPLED} --epochs 3 {options} -o {path} {PRODUCTS.dataset}")
    return path


def time_prediction(operands: str) -> float:
    command = f"gnn-predict --device cpu {operands} {PRODUCTS.dataset} >/dev/null"
    return inference_seconds(run(command))


def test_accuracy(operands: str) -> float:
    done = run(f"gnn-predict --device cpu --score --nodes test {operands} {PRODUCTS.dataset}")
    return 100 * float(done.output.splitlines()[1].split("\t")[2])


def time_inference(rounds: int) -> list[Figure]:
    """float32 is a plain model's inference, which is faster than a quantised one's in floats."""
    plain, quantised = trained("plain", ""), trained("8-bit", EIGHT_BITS)
    sides = [plain, f"--precision int8 {quantised}"]
    floats, integers = in_turn(rounds, *(partial(time_prediction, side) for side in sides))
    score = test_accuracy(sides[1])
    rivals = {"the plain model": test_accuracy(plain), "itself": test_accuracy(quantised)}
    return [
        Figure(
            f"int8 sage inference, {PRODUCTS.name}",
            f"{integers:.3f} s against {floats:.3f} s: {floats / integers:.2f}x",
            f"at least {LEAST_GAIN}x",
            floats / integers >= LEAST_GAIN,
        ),
        *(
            Figure(
                f"its test accuracy, against {name} in float32",
                f"{score:.2f} against {rival:.2f}",
                f"within {MOST_LOSS}",
                score >= rival - MOST_LOSS,
            )
            for name, rival in rivals.items()
        ),
    ]


def main() -> int:
    names = [*(step.name for step in STEPS), "int8"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", help=f"default: all of {', '.join(names)}")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    works = choose(parser, args.works, names, "work")

    figures = [time_step(step, args.rounds) for step in STEPS if step.name in works]
    return print_figures(figures + (time_inference(args.rounds) if "int8" in works else []))


if __name__ == "__main__":
    exit_with(main)
