#!/usr/bin/env python3
"""Check that h5py reads the input graph from our shards, and NumPy and SciPy from our exports."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin  # noqa: F401 (registers the zstd filter)
import numpy as np
import scipy.io
import scipy.sparse as sp
from commands import exit_with, quote, run

NODES = 30_000
EDGES = 700_000
WIDTH = 40

Arrays = dict[str, Any]


def make_graph(*, weighted: bool, sparse: bool) -> Arrays:
    """Large enough for several shards of several chunks, with edges in no order."""
    rng = np.random.default_rng(1)
    pairs = rng.choice(NODES * NODES, EDGES, replace=False)
    x = rng.standard_normal((NODES, WIDTH), dtype=np.float32)
    graph: Arrays = {
        "edge_index": np.stack(np.divmod(pairs, NODES)),
        "x": np.where(rng.random(x.shape) < 0.05, x, 0) if sparse else x,
        "y": rng.integers(-1, 5, NODES),
        "node_ids": np.array([f"nœud {node}" for node in range(NODES)]),
    }
    if weighted:
        graph["edge_weight"] = rng.random(EDGES, dtype=np.float32) + 1
    return graph


def adjacency(graph: Arrays) -> Any:
    """Rows are destinations."""
    sources, targets = graph["edge_index"]
    weights = graph.get("edge_weight", np.ones(len(sources), np.float32))
    return sp.csr_matrix((weights, (targets, sources)), shape=(NODES, NODES))


def read_csr(group: Any) -> Any:
    if group.attrs["encoding-type"] != b"csr_matrix":
        raise ValueError(f"{group.name} is no AnnData csr_matrix")
    parts = group["data"][:], group["indices"][:], group["indptr"][:]
    return sp.csr_matrix(parts, shape=group.attrs["shape"])


def read_features(shard: Any) -> Any:
    stored = shard["features"]
    return read_csr(stored).toarray() if isinstance(stored, h5py.Group) else stored[:]


def read_ids(shard: Any) -> list[str]:
    text, offsets = shard["id_bytes"][:].tobytes(), shard["id_offsets"][:]
    return [text[offsets[i] : offsets[i + 1]].decode() for i in range(len(offsets) - 1)]


def shards(dataset: Path, kind: str) -> list[Any]:
    return [h5py.File(path, "r") for path in sorted(dataset.glob(f"{kind}-*.h5"))]


def same_matrix(a: Any, b: Any) -> bool:
    return bool(a.shape == b.shape and a.nnz == b.nnz and (a != b).nnz == 0)


def tolerance(x: Any, feature_type: str) -> Any:
    """Half a unit in the last place that the type keeps."""
    return {
        "f32": 0,
        "f16": np.abs(x) * 2**-11 + 2**-25,
        "bf16": np.abs(x) * 2**-8,
        "int8": np.abs(x).max(axis=0) / 253,
    }[feature_type]


def check_shards(graph: Arrays, dataset: Path, feature_type: str) -> dict[str, bool]:
    edges, nodes = shards(dataset, "graph"), shards(dataset, "nodes")
    x = np.vstack([read_features(shard) for shard in nodes]).astype(np.float32)
    if feature_type == "int8":
        x *= nodes[0]["feature_scales"][:]
    matrix = sp.vstack([read_csr(shard["graph"]) for shard in edges])
    roles = shards(dataset, "split")[0]["node_roles"][:]
    return {
        "several shards": len(edges) > 1,
        "edges": same_matrix(matrix, adjacency(graph)),
        "features": bool((np.abs(x - graph["x"]) <= tolerance(graph["x"], feature_type)).all()),
        "labels": np.array_equal(np.concatenate([s["labels"][:] for s in nodes]), graph["y"]),
        "ids": [name for shard in nodes for name in read_ids(shard)] == list(graph["node_ids"]),
        "split": np.array_equal(roles <= 2, graph["y"] >= 0),
    }


def check_exports(graph: Arrays, dataset: Path, feature_type: str) -> dict[str, bool]:
    npz, mtx = dataset.with_suffix(".npz"), dataset.with_suffix(".mtx")
    for output in (npz, mtx):
        run(f"gnn-export -o {quote(output)} {quote(dataset)}")
    back = dict(np.load(npz, allow_pickle=False))
    listed = np.concatenate([back[f"{part}_idx"] for part in ("train", "valid", "test")])
    error = np.abs(back["x"] - graph["x"])
    return {
        "npz edges": same_matrix(adjacency(back), adjacency(graph)),
        "npz features": bool((error <= tolerance(graph["x"], feature_type)).all()),
        "npz labels and ids": all(np.array_equal(back[k], graph[k]) for k in ("y", "node_ids")),
        "npz split": np.array_equal(np.sort(listed), np.flatnonzero(graph["y"] >= 0)),
        "mtx": same_matrix(scipy.io.mmread(mtx).T.tocsr().astype(np.float32), adjacency(graph)),
    }


def check(feature_type: str, *, weighted: bool, sparse: bool) -> bool:
    graph = make_graph(weighted=weighted, sparse=sparse)
    with tempfile.TemporaryDirectory() as directory:
        source, dataset = Path(directory) / "input.npz", Path(directory) / "graph"
        np.savez(source, **graph)
        options = f"--shard-size 2500K --feature-type {feature_type}"
        run(f"gnn-import -o {quote(dataset)} {options} {quote(source)} | gnn-split")
        results = check_shards(graph, dataset, feature_type)
        results |= check_exports(graph, dataset, feature_type)
    wrong = ", ".join(name for name, right in results.items() if not right)
    print(f"{feature_type}, {weighted=}, {sparse=}: {f'WRONG {wrong}' if wrong else 'ok'}")
    return not wrong


def main() -> int:
    results = [
        check("f32", weighted=False, sparse=False),
        check("f32", weighted=True, sparse=True),
        check("f16", weighted=False, sparse=False),
        check("bf16", weighted=False, sparse=False),
        check("int8", weighted=False, sparse=True),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    exit_with(main)
