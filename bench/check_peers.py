"""Compare every case in t/reference with PyG, through the commands alone. Run it in PyG's Python.

The exported weights must load strictly. They are then disturbed, so that no bias is 0 and no scale
is 1, and given back through --init. The logits, the loss, and the change that one step makes to
each tensor must be PyG's to 1e-4, in relative L2. Last, PyG takes two steps from the undisturbed
weights, and if all is well its logits are recorded for `make check`.
"""

from __future__ import annotations

import argparse
import contextlib
import tempfile
import warnings
from collections.abc import Iterator

import numpy as np
import torch
from commands import BENCH, CommandError, choose, exit_with, quote, run
from reference import Reference
from torch import Tensor

TOLERANCE = 1e-4
FOLDER = BENCH.parent / "t" / "reference"
WITH_COMMON = f"reference={quote(FOLDER)} && . {quote(FOLDER / 'common.sh')} &&"

Weights = dict[str, Tensor]


def read_table(name: str) -> dict[str, list[str]]:
    lines = (FOLDER / name).read_text().splitlines()
    return {words[0]: words[1:] for words in map(str.split, lines) if words[0] != "#"}


def distance(got: Tensor, want: Tensor, floor: float = 0) -> float:
    if got.shape != want.shape:
        return float("inf")
    return float((got - want).double().norm()) / max(float(want.double().norm()), floor)


def disturb(weights: Weights) -> Weights:
    generator = torch.Generator().manual_seed(0)
    disturbed = {}
    for name, values in weights.items():
        noise = 0.4 * torch.rand(values.shape, generator=generator, dtype=torch.float32) - 0.15
        disturbed[name] = values + noise if values.is_floating_point() else values
    return disturbed


class Case:
    def __init__(self, words: list[str], device: str) -> None:
        dataset, *options = words
        options = run(f"{WITH_COMMON} echo $common_options").output.split() + options
        self.options = " ".join(options)
        self.words = read_table("datasets")[dataset] + options
        self.operands = f"--device {device} {dataset}.manifest"
        self.loss = float("nan")
        self.expected: Tensor | None = None

    def train(self, options: str) -> Weights:
        done = run(f"gnn-train --json {self.options} {options} -o model {self.operands}")
        self.loss = done.records[0].get("loss", float("nan"))
        run("gnn-export -o model.npz model")
        return {name: torch.from_numpy(values) for name, values in np.load("model.npz").items()}

    def logits(self) -> Tensor:
        run(f"gnn-predict --logits logits.npy model {self.operands}")
        return torch.from_numpy(np.load("logits.npy"))

    def compare_step(self, start: Weights) -> Iterator[tuple[str, float]]:
        reference = Reference(FOLDER, self.words, start)
        np.savez("start.npz", **{name: values.numpy() for name, values in start.items()})
        self.train("--init start.npz --epochs 0")
        yield "logits", distance(self.logits(), reference.logits())

        ours, loss = self.train("--init start.npz --epochs 1"), reference.step()
        yield "loss", abs(self.loss - loss) / loss
        for name, theirs in reference.model.state_dict().items():
            # Below this a change is lost in rounding, as when a gradient is exactly 0.
            floor = 0.005 * float(start[name].double().norm()) + 1e-6
            yield name, distance(ours[name] - start[name], theirs - start[name], floor)
        yield "logits after the step", distance(self.logits(), reference.logits())

    def compare(self) -> Iterator[tuple[str, float]]:
        seeded = self.train("--epochs 0")
        yield from self.compare_step(disturb(seeded))

        reference = Reference(FOLDER, self.words, seeded)
        before = reference.logits()
        reference.step()
        reference.step()
        self.expected = reference.logits()
        if distance(before, self.expected) < 100 * TOLERANCE:
            raise ValueError("the steps change too little to test anything; raise --lr")
        self.train("--epochs 2")
        yield "logits after two steps", distance(self.logits(), self.expected)


def judge(name: str, case: Case) -> bool:
    try:
        distances = dict(case.compare())
    except (CommandError, RuntimeError, ValueError) as error:
        print(f"FAIL {name}: {error}", flush=True)
        return False
    wrong = [f"{what} {value:.1e}" for what, value in distances.items() if not value <= TOLERANCE]
    detail = ", ".join(wrong) or f"at most {max(distances.values()):.1e}"
    print(f"{'FAIL' if wrong else 'ok  '} {name}: {detail}", flush=True)
    return not wrong


def record(cases: dict[str, Case]) -> None:
    lines = ["# PyG's logits for each case, node by node; written by `make check-peers`."]
    for name, case in cases.items():
        assert case.expected is not None
        lines.append(" ".join([name, *(f"{value:.6g}" for value in case.expected.flatten())]))
    text, path = "\n".join(lines) + "\n", FOLDER / "logits"
    if not path.exists() or path.read_text() != text:
        path.write_text(text)
        print(f"rewrote {path}")


def main() -> int:
    table = read_table("cases")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="default: all, which also records the logits")
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    names = choose(parser, args.cases, table, "case")

    warnings.filterwarnings("ignore", "We do not recommend using the non-optimized CPU version")
    torch.set_num_threads(1)
    cases = {name: Case(table[name], args.device) for name in names}
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        run(f"{WITH_COMMON} import_datasets")
        passed = sum(judge(name, case) for name, case in cases.items())
    print(f"{passed} of {len(cases)} cases are within {TOLERANCE:g} of PyG")
    if passed == len(cases) and not args.cases:
        record(cases)
    return int(passed < len(cases))


if __name__ == "__main__":
    exit_with(main)
