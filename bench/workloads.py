"""What is timed, how each side does it, and how far ahead we mean to be."""

from __future__ import annotations

import functools
import itertools
import json
import math
import re
import shlex
import subprocess
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from commands import (
    CACHE,
    ENVIRONMENT,
    PUBLIC_DATA,
    CommandError,
    Finished,
    quote,
    run,
    run_script,
    say,
    script_rounds,
)

US = "gnnmill"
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
    command_seconds: float = math.nan  # with loading and output, where `seconds` is without


Samples = dict[str, list[Sample]]  # by side, and then by round
Peer = Callable[[], Generator[Sample, None, None]]  # gives a sample for each round


@dataclass(frozen=True)
class Cost:
    """What no implementation of the same arithmetic can avoid."""

    flops: float
    traffic_bytes: float = 0


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    ours: Callable[[], Sample]
    peers: dict[str, Peer]
    targets: dict[str, float] = field(default_factory=dict)  # speed-ups
    cost: Callable[[Sample], Cost] | None = None  # given a peer's sample
    most_mib: float = math.inf
    rounds: int | None = None  # where the work itself fixes their number
    settle: Callable[[Samples], Samples] = dict  # what the rounds come to, once all are over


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
THINLY_SAMPLED = "--model sage --fanout 10,4,10 --batch-size 1000"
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


def our_sampling() -> Sample:
    command = f"gnn-sample --threads 1 {SAMPLED} --epochs 2 {ARXIV.dataset} >/dev/null"
    return our_command(command, 2 * ARXIV_BATCHES)


@functools.cache
def untrained_model() -> str:
    path = quote(DATA / "arxiv-size.model")
    run(f"{TRAIN} {UNJUDGED} {SAMPLED} --model sage --epochs 0 -o {path} {ARXIV.dataset}")
    return path


def inference_seconds(done: Finished) -> float:
    """Return the time that gnn-predict reported, which is without loading and output."""
    found = re.search(r"inference took (\S+) s", done.messages)
    if not found:
        raise CommandError(f"gnn-predict reported no time:\n{done.messages}")
    return float(found[1])


def our_inference() -> Sample:
    """From features in memory to logits, after one pass to warm up, as for the peers."""
    command = f"gnn-predict --device cpu --profile {untrained_model()} {ARXIV.dataset} >/dev/null"
    run(command)
    done = run(command)
    return Sample(inference_seconds(done), done.peak_mib, command_seconds=done.seconds)


def epochs_to_reach(accuracy: float) -> int:
    command = f"{TRAIN} -q {THINLY_SAMPLED} --epochs 20 {ARXIV.dataset}"
    with subprocess.Popen(
        shlex.split(command), stdout=subprocess.PIPE, env=ENVIRONMENT, text=True
    ) as child:
        assert child.stdout
        for epoch in (r for r in map(json.loads, child.stdout) if r["event"] == "epoch"):
            if epoch["valid"] >= accuracy:
                child.terminate()
                say(f"{US} reached {accuracy:.5f}: {epoch['valid']:.5f} in epoch {epoch['epoch']}")
                return int(epoch["epoch"])
    raise CommandError(f"never reached a validation accuracy of {accuracy:.4f}: {command}")


def times_to_accuracy(samples: Samples) -> Samples:
    """A round is an epoch of each side, without validation. Multiply by how many each needs."""
    epochs = {"DGL": len(samples["DGL"]), US: epochs_to_reach(samples["DGL"][-1].valid)}
    return {
        side: [replace(sample, seconds=sample.seconds * count) for sample in samples[side]]
        for side, count in epochs.items()
    }


def peer_rounds(
    environment: str, script: str, options: str, clock: str = "step_seconds"
) -> Generator[Sample]:
    for result in script_rounds(environment, script, options):
        destinations, valid = result.get("destinations", ()), result.get("valid", math.nan)
        yield Sample(result[clock], result["peak_mib"], destinations, valid)


def peer(name: str, graph: Graph, options: str, clock: str = "step_seconds") -> Peer:
    return lambda: peer_rounds(
        name, "peer_train.py", f"--peer {name} --data {quote(graph.npz)} {options}", clock
    )


def both_peers(graph: Graph, options: str, dgl: str = "") -> dict[str, Peer]:
    """`dgl` adds the options that make it fastest. GraphBolt and loader workers do not."""
    return {"DGL": peer("dgl", graph, f"{options} {dgl}"), "PyG": peer("pyg", graph, options)}


def pyg_cora_commands() -> Generator[Sample]:
    while True:
        done = run_script("pyg", "peer_cora.py", f"--data {quote(CORA.npz)} --model gcn")
        yield Sample(done.seconds, done.peak_mib)


def our_cora_command() -> Sample:
    """It is so short that one hiccup would double it, so a round is the mean of ten."""
    command = f"{TRAIN} --model gcn {GCN_RECIPE} {CORA.dataset}"
    return our_command(" && ".join([command] * 10), 10)


def pyg_spline_epochs() -> Generator[Sample]:
    options = f"--data {quote(CORA.npz)} --model spline --epochs 1 --no-eval"
    rounds = peer_rounds("pyg", "peer_cora.py", options)
    next(rounds)  # to warm up
    yield from rounds


def sage_batch(name: str, graph: Graph, most_mib: float = math.inf) -> Workload:
    return Workload(
        name,
        f"sage batch, {graph.name}",
        lambda: our_batch(graph, "--model sage"),
        both_peers(graph, "--steps 5"),
        {"DGL": 1.6, "PyG": 2.7},
        lambda seen: Cost(2 * with_gradients(products(graph, seen.destinations))),
        most_mib,
    )


AN_EPOCH = f"--warmup 0 --steps {ARXIV_BATCHES} --validate"
WORKLOADS = [
    sage_batch("sage", ARXIV, most_mib=350),
    sage_batch("sage-products", PRODUCTS),
    Workload(
        "to-accuracy",
        "sage, to DGL's 3-epoch accuracy",
        lambda: our_epoch(ARXIV, f"{THINLY_SAMPLED} --epochs 1"),
        {"DGL": peer("dgl", ARXIV, AN_EPOCH, "total_seconds")},
        {"DGL": 2.5},
        rounds=3,
        settle=times_to_accuracy,
    ),
    Workload(
        "gat",
        "gat batch, arxiv-size",
        lambda: our_batch(ARXIV, "--model gat --hidden 64 --heads 4"),
        both_peers(ARXIV, "--model gat --steps 3"),
        {"DGL": 3},
        lambda seen: Cost(with_gradients(products(ARXIV, seen.destinations))),
    ),
    Workload(
        "gcn",
        "full-graph gcn epoch, arxiv-size",
        lambda: our_epoch(ARXIV, FULL_GCN),
        both_peers(ARXIV, "--model gcn --full --fanout 0,0 --hidden 16 --steps 3", dgl="--int32"),
        {"DGL": 4},
        gcn_epoch_cost,
    ),
    Workload(
        "sample",
        "sampling a batch, one thread",
        our_sampling,
        both_peers(ARXIV, "--work sample --threads 1 --steps 20", dgl="--int32"),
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
        our_cora_command,
        {"PyG": pyg_cora_commands},
        {"PyG": 40},
    ),
    Workload(
        "spline",
        "Cora spline epoch",
        lambda: our_epoch(CORA, SPLINE_RECIPE),
        {"PyG": pyg_spline_epochs},
        {"PyG": 100},
    ),
]
