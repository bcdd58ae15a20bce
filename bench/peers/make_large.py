"""Write large inputs for gnn-import, quickly and in little memory."""

from __future__ import annotations

import argparse
import sys
import zipfile
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

FEATURES = 100
CLASSES = 10
STEP = 1 << 18


def names(nodes: int) -> NDArray[np.uint8]:
    """Return a distinct name of 11 bytes for each node, in no order, and a tab after it."""
    scrambled = np.arange(nodes, dtype=np.uint64) * np.uint64(0x9E3779B97F)
    digits = np.frombuffer(b"0123456789abcdef", np.uint8)
    table = np.full((nodes, 12), ord("\t"), np.uint8)
    table[:, 0] = ord("u")
    for place in range(10):
        table[:, 10 - place] = digits[scrambled >> np.uint64(4 * place) & np.uint64(15)]
    return table


def write_text(directory: Path, nodes: int, edges: int) -> None:
    """Squaring a uniform number gives the first nodes far more than their share of the edges."""
    random = np.random.default_rng(0)
    table = names(nodes)
    labels = np.full((nodes, 2), ord("\n"), np.uint8)
    labels[:, 0] = ord("a") + random.integers(CLASSES, size=nodes)
    (directory / "nodes.tsv").write_bytes(b"id\tlabel\n" + np.hstack([table, labels]).tobytes())
    with (directory / "edges.tsv").open("wb") as out:
        for done in range(0, edges, STEP):
            ends = random.random((min(STEP, edges - done), 2)) ** 2 * nodes
            lines = table.take(ends.astype(np.int64), axis=0)
            lines[:, 1, -1] = ord("\n")
            out.write(lines.data)


def write_features(out: IO[bytes], nodes: int) -> None:
    """One Gaussian block repeats, too far apart to compress. Each row starts with its number."""
    header = {"descr": "<f4", "fortran_order": False, "shape": (nodes, FEATURES)}
    np.lib.format.write_array_header_1_0(out, header)
    block = np.random.default_rng(1).standard_normal((STEP // 4, FEATURES), np.float32)
    for done in range(0, nodes, len(block)):
        block[:, 0] = np.arange(done, done + len(block))
        out.write(block[: nodes - done].data)


def write_npz(directory: Path, nodes: int, edges: int) -> None:
    """The edges come after the features, so they too lie past 4 GiB. edges.npy is a copy."""
    edge_index = np.random.default_rng(2).integers(nodes, size=(2, edges), dtype=np.int32)
    np.save(directory / "edges.npy", edge_index)
    with zipfile.ZipFile(directory / "graph.npz", "w") as archive:
        with archive.open("x.npy", "w", force_zip64=True) as member:
            write_features(member, nodes)
        archive.write(directory / "edges.npy", "edge_index.npy")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["text", "npz", "features"], help="features: to stdout")
    parser.add_argument("--directory", type=Path, default=Path())
    parser.add_argument("--nodes", type=int, required=True)
    parser.add_argument("--edges", type=int, default=0)
    args = parser.parse_args()
    if args.what == "features":
        write_features(sys.stdout.buffer, args.nodes)
    else:
        write = write_text if args.what == "text" else write_npz
        write(args.directory, args.nodes, args.edges)


if __name__ == "__main__":
    main()
