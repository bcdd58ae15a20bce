"""Build a CSR in memory from a tab-separated edge list with pyarrow and scipy, and time it.

The clock leaves out Python's start and its imports. Ids are taken for indices, nothing is checked,
and nothing is written.
"""

from __future__ import annotations

import json
import sys
import time

import numpy as np
import pyarrow as pa
import pyarrow.csv
import scipy.sparse


def build(path: str) -> scipy.sparse.csr_matrix:
    table = pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(column_names=["source", "target"]),
        pyarrow.csv.ParseOptions(delimiter="\t"),
        pyarrow.csv.ConvertOptions(column_types={"source": pa.int32(), "target": pa.int32()}),
    )
    sources, targets = table["source"].to_numpy(), table["target"].to_numpy()
    nodes = int(max(sources.max(), targets.max())) + 1
    ones = np.ones(len(sources), np.bool_)
    return scipy.sparse.csr_matrix((ones, (targets, sources)), shape=(nodes, nodes))


if __name__ == "__main__":
    start = time.perf_counter()
    matrix = build(sys.argv[1])
    print(json.dumps({"seconds": time.perf_counter() - start, "edges": int(matrix.nnz)}))
