"""What is timed, how each side does it, and how far ahead we mean to be."""

from __future__ import annotations

import functools
import itertools
import json
import math
import shlex
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from commands import CACHE, ENVIRONMENT, PUBLIC_DATA, CommandError, quote, run, run_script, say

DATA = CACHE / "data"


@dataclass(frozen=True)
class Graph:
    name: str
    nodes: int
    edges: int
    features: int
    classes: int
    options: str = ""
    public: str | None = None  # the real graph, for which the generated one stands in

    @functools.cached_property
    def npz(self) -> Path:
        if self.public and PUBLIC_DATA:
            return Path(PUBLIC_DATA, self.public).resolve()
        path = DATA / f"{self.name}.npz"
        if not path.exists():
            say(f"generating {path}")
            DATA.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(".partial.npz")
            options = (
                f"--nodes {self.nodes} --edges {self.edges} --features {self.features} "
                f"--classes {self.classes} --out {quote(partial)} "
            ) + self.options.format(text=quote(path.with_suffix(".el")))
            run_script("pyg", "make_graph.py", options)
            partial.rename(path)
        return path

    @functools.cached_property
    def dataset(self) -> str:
        """Import afresh in every run, since the build may have changed."""
        path = quote(DATA / f"{self.name}.dataset")
        DATA.mkdir(parents=True, exist_ok=True)
        run(f"gnn-import -o {path} {quote(self.npz)}")
        return path


ARXIV = Graph("arxiv-size", 169_343, 2_315_598, 128, 40)
PRODUCTS = Graph(
    "products-tenth", 245_000, 12_000_000, 100, 47,
    "--train 0.08 --valid 0.02 --homophily 0.3 --text {text} --shuffle-text",
)  # fmt: skip
CORA = Graph(
    "cora-size", 2708, 10_556, 1433, 7,
    "--density 0.0127 --homophily 0.8 --train 0.052 --valid 0.185", "planetoid/cora.npz",
)  # fmt: skip
ARXIV_BATCHES = 92  # in an epoch


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_mib: float
    destinations: Sequence[float] = ()  # a peer's rows in each layer, from the input
    valid: float = math.nan


@dataclass(frozen=True)
class Cost:
    """What no implementation of the same arithmetic can avoid."""

    flops: float
    traffic_bytes: float = 0


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    ours: Callable[[Sample], Sample]  # given the first peer's sample of this round
    peers: dict[str, Callable[[], Sample]]
    targets: dict[str, float] = field(default_factory=dict)  # speed-ups
    cost: Callable[[Sample], Cost] | None = None  # given a peer's sample
    most_mib: float = math.inf


def products(graph: Graph, rows: Sequence[float], hidden: int = 256) -> list[float]:
    """Return the operations of one forward product in each layer, on its destinations alone."""
    widths = [graph.features, *[hidden] * (len(rows) - 1), graph.classes]
    return [2 * n * a * b for n, (a, b) in zip(rows, itertools.pairwise(widths), strict=True)]


def with_gradients(forward: list[float]) -> float:
    """Each product has two more going back, but the first needs no gradient for its input."""
    return 3 * sum(forward) - forward[0]


def gcn_epoch_cost(_: Sample) -> Cost:
    """The features are read going forward and back, and the edges twice in each of two layers."""
    flops = with_gradients(products(ARXIV, [ARXIV.nodes] * 2, hidden=16))
    return Cost(flops, 4 * (2 * ARXIV.nodes * ARXIV.features + 4 * ARXIV.edges))


TRAIN = "gnn-train --device cpu --json"
UNJUDGED = "--eval-every 0 --no-test"
SAMPLED = "--fanout 10,10,10 --batch-size 1000"
FULL_GCN = "--model gcn --full --layers 2 --hidden 16 --epochs 20"
GCN_RECIPE = (
    "--full --layers 2 --hidden 16 --lr 0.01 --weight-decay 5e-4 --input-dropout 0.5 "
    "--normalize-features --epochs 200"
)
SPLINE_RECIPE = GCN_RECIPE.replace("5e-4", "5e-3").replace("--normalize-features", "--model spline")


def our_batch(graph: Graph, options: str) -> Sample:
    """Time the middle of three short epochs, when the sampler is as far ahead at both ends."""
    done = run(f"{TRAIN} {UNJUDGED} {SAMPLED} --epochs 3 --max-batches 8 {options} {graph.dataset}")
    epoch = done.records[1]
    return Sample(epoch["seconds"] / epoch["batches"], done.peak_mib)


def our_epoch(graph: Graph, options: str) -> Sample:
    done = run(f"{TRAIN} {UNJUDGED} {options} {graph.dataset}")
    return Sample(done.records[-1]["seconds"], done.peak_mib)


def our_command(command: str, count: int = 1) -> Sample:
    done = run(command)
    return Sample(done.seconds / count, done.peak_mib)


def our_sampling(_: Sample) -> Sample:
    command = f"gnn-sample --threads 1 {SAMPLED} --epochs 4 {ARXIV.dataset} >/dev/null"
    return our_command(command, 4 * ARXIV_BATCHES)


@functools.cache
def untrained_model() -> str:
    path = quote(DATA / "arxiv-size.model")
    run(f"{TRAIN} {UNJUDGED} {SAMPLED} --model sage --epochs 0 -o {path} {ARXIV.dataset}")
    return path


def our_inference(_: Sample) -> Sample:
    return our_command(f"gnn-predict --device cpu {untrained_model()} {ARXIV.dataset} >/dev/null")


def our_time_to_accuracy(peer: Sample) -> Sample:
    """Train until the peer's accuracy is reached. Validation is off the clock on both sides."""
    command = f"{TRAIN} -q {SAMPLED} --model sage --sampler labor --epochs 10 {ARXIV.dataset}"
    seconds = 0.0
    with subprocess.Popen(
        shlex.split(command), stdout=subprocess.PIPE, env=ENVIRONMENT, text=True
    ) as child:
        assert child.stdout
        for epoch in (r for r in map(json.loads, child.stdout) if r["event"] == "epoch"):
            seconds += epoch["seconds"]
            if epoch["valid"] >= peer.valid:
                child.terminate()
                return Sample(seconds, math.nan, valid=epoch["valid"])
    raise CommandError(f"never reached a validation accuracy of {peer.valid:.4f}: {command}")


def peer(name: str, graph: Graph, options: str, clock: str = "step_seconds") -> Sample:
    environment = "pyg" if name == "pyg" else "dgl"
    done = run_script(
        environment, "peer_train.py", f"--peer {name} --data {quote(graph.npz)} {options}"
    )
    result = done.records[-1]
    return Sample(
        result[clock], done.peak_mib, result["destinations"], result.get("valid", math.nan)
    )


def both_peers(graph: Graph, options: str, dgl: str = "") -> dict[str, Callable[[], Sample]]:
    """`dgl` adds the options that make it fastest. GraphBolt and loader workers do not."""
    return {
        "DGL": lambda: peer("dgl", graph, f"{options} {dgl}"),
        "PyG": lambda: peer("pyg", graph, options),
    }


def pyg_cora(options: str, whole_command: bool) -> Sample:
    done = run_script("pyg", "peer_cora.py", f"--data {quote(CORA.npz)} {options}")
    return Sample(
        done.seconds if whole_command else done.records[-1]["step_seconds"], done.peak_mib
    )


def sage_batch(name: str, graph: Graph, most_mib: float = math.inf) -> Workload:
    return Workload(
        name,
        f"sage batch, {graph.name}",
        lambda _: our_batch(graph, "--model sage"),
        both_peers(graph, "--steps 8"),
        {"DGL": 1.6, "PyG": 2.7},
        lambda seen: Cost(2 * with_gradients(products(graph, seen.destinations))),
        most_mib,
    )


THREE_EPOCHS = f"--warmup 0 --steps {3 * ARXIV_BATCHES} --validate"
WORKLOADS = [
    sage_batch("sage", ARXIV, most_mib=350),
    sage_batch("sage-products", PRODUCTS),
    Workload(
        "to-accuracy",
        "sage, to DGL's 3-epoch accuracy",
        our_time_to_accuracy,
        {"DGL": lambda: peer("dgl", ARXIV, THREE_EPOCHS, "total_seconds")},
        {"DGL": 2.5},
    ),
    Workload(
        "gat",
        "gat batch, arxiv-size",
        lambda _: our_batch(ARXIV, "--model gat --hidden 64 --heads 4"),
        both_peers(ARXIV, "--model gat --steps 5"),
        {"DGL": 3},
        lambda seen: Cost(with_gradients(products(ARXIV, seen.destinations))),
    ),
    Workload(
        "gcn",
        "full-graph gcn epoch, arxiv-size",
        lambda _: our_epoch(ARXIV, FULL_GCN),
        both_peers(ARXIV, "--model gcn --full --fanout 0,0 --hidden 16 --steps 5", dgl="--int32"),
        {"DGL": 4},
        gcn_epoch_cost,
    ),
    Workload(
        "sample",
        "sampling a batch, one thread",
        our_sampling,
        both_peers(ARXIV, "--work sample --threads 1 --steps 30", dgl="--int32"),
        {"DGL": 3.5},
    ),
    Workload(
        "infer",
        "exact sage inference, arxiv-size",
        our_inference,
        both_peers(ARXIV, "--work infer --full --warmup 1 --steps 1"),
        {"DGL": 2, "PyG": 2},
        lambda _: Cost(2 * sum(products(ARXIV, [ARXIV.nodes] * 3))),
    ),
    Workload(
        "cora",
        "Cora gcn, whole command",
        lambda _: our_command(f"{TRAIN} --model gcn {GCN_RECIPE} {CORA.dataset}"),
        {"PyG": lambda: pyg_cora("--model gcn", whole_command=True)},
        {"PyG": 40},
    ),
    Workload(
        "spline",
        "Cora spline epoch",
        lambda _: our_epoch(CORA, SPLINE_RECIPE),
        {"PyG": lambda: pyg_cora("--model spline --epochs 3 --no-eval", whole_command=False)},
        {"PyG": 100},
    ),
]
