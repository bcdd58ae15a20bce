"""gnn-train's models and training step, rebuilt from PyG's own layers in double precision."""

from __future__ import annotations

import argparse
import csv
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric import nn as pyg
from torch_geometric import transforms
from torch_geometric.data import Data

torch.set_default_dtype(torch.float64)


def numbers(text: str) -> list[int]:
    return [int(part) for part in text.split(",")]


def columns(text: str) -> slice:
    ends = text.split("-")
    return slice(int(ends[0]) - 1, int(ends[-1]))


def parse_options(words: list[str]) -> argparse.Namespace:
    """Read those options of gnn-import and gnn-train that the cases use, with the same defaults."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    add = parser.add_argument
    for name in ("label-column", "label-type", "column-type"):
        add(f"--{name}")
    for name in ("model", "aggregate", "norm", "pseudo", "optimizer", "class-weight"):
        add(f"--{name}")
    for name in ("full", "skip", "weighted", "normalize-features", "standardize"):
        add(f"--{name}", action="store_true")
    for name in ("layers", "hidden", "heads", "eval-every"):
        add(f"--{name}", type=int)
    for name in ("lr", "dropout", "weight-decay"):
        add(f"--{name}", type=float, default=0.0)
    for name in ("feature-columns", "position-columns"):
        add(f"--{name}", type=columns)
    add("--kernel-size", type=numbers, default=[2])
    add("--closed", type=numbers, default=[])
    add("--degree", type=int, default=1)
    return parser.parse_args(words)


def read_csv(path: Path) -> list[list[str]]:
    return list(csv.reader(path.read_text().splitlines()))


def floats(rows: list[list[str]], which: slice) -> Tensor:
    return torch.tensor([[float(field) for field in row[which]] for row in rows])


def read_features(rows: list[list[str]], options: argparse.Namespace) -> Tensor:
    """A --column-type means one column that lists the positions of the ones."""
    if not options.column_type:
        return floats(rows, options.feature_columns)
    ones = [set(map(int, row[options.feature_columns.start].split())) for row in rows]
    width = max(set().union(*ones)) + 1
    return torch.tensor([[float(column in row) for column in range(width)] for row in ones])


def read_labels(fields: list[str], kind: str | None) -> Tensor:
    """Unlabelled nodes get values too, but are in no part of the split."""
    if kind == "number":
        return torch.tensor([[float(field or 0)] for field in fields])
    if kind == "multi":
        tags = sorted({tag for field in fields for tag in field.split("|") if tag})
        return torch.tensor([[float(tag in field.split("|")) for tag in tags] for field in fields])
    return torch.tensor([int(field or 0) for field in fields])


def add_pseudo_coordinates(graph: Data, kind: str | None) -> Data:
    if kind == "polar":
        return transforms.Polar()(graph)
    return (transforms.TargetIndegree() if graph.pos is None else transforms.Cartesian())(graph)


def read_graph(folder: Path, options: argparse.Namespace) -> Data:
    """Read the raw files, so that the import is checked too. Ids are row numbers."""
    header, *nodes = read_csv(folder / "nodes.csv")
    edges = floats(read_csv(folder / "edges.csv")[1:], slice(3))
    label_at = header.index(options.label_column)
    graph = Data(
        x=read_features(nodes, options),
        y=read_labels([row[label_at] for row in nodes], options.label_type),
        pos=floats(nodes, options.position_columns) if options.position_columns else None,
        edge_index=edges[:, :2].long().T,
        train=torch.tensor([int(line) for line in (folder / "train.txt").read_text().split()]),
    )
    if options.normalize_features:
        graph = transforms.NormalizeFeatures()(graph)
    if options.standardize:
        deviation, mean = torch.std_mean(graph.x[graph.train], 0, correction=0)
        graph.x = (graph.x - mean) / deviation
    if options.weighted:
        graph.edge_attr = edges[:, 2]
    return add_pseudo_coordinates(graph, options.pseudo) if options.model == "spline" else graph


def spline_layer(options: argparse.Namespace, width: int, out: int, dimensions: int) -> nn.Module:
    sizes = (options.kernel_size * dimensions)[:dimensions]
    is_open = [dimension + 1 not in options.closed for dimension in range(dimensions)]
    return pyg.SplineConv(width, out, dimensions, sizes, is_open, options.degree)


def layer(options: argparse.Namespace, graph: Data, width: int, out: int, last: bool) -> nn.Module:
    match options.model:
        case "sage":
            return pyg.SAGEConv(width, out, options.aggregate or "mean")
        case "gcn":
            return pyg.GCNConv(width, out, normalize=options.aggregate != "sum")
        case "gat":
            return pyg.GATConv(width, out if last else options.hidden, options.heads, not last)
        case "gin":
            inner = nn.Linear(width, options.hidden), nn.ReLU(), nn.Linear(options.hidden, out)
            return pyg.GINConv(nn.Sequential(*inner), train_eps=True)
        case "spline":
            return spline_layer(options, width, out, graph.edge_attr.shape[1])
        case "mlp":
            return nn.Linear(width, out)
    raise ValueError(f"no model {options.model}")


class Stack(nn.Module):
    def __init__(self, options: argparse.Namespace, graph: Data, outputs: int) -> None:
        super().__init__()
        hidden = options.hidden * (options.heads if options.model == "gat" else 1)
        self.activation = F.elu if options.model in ("gat", "spline") else F.relu
        self.convs, self.norms, self.skips = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        for index in range(options.layers):
            last = index == options.layers - 1
            width, out = hidden if index else graph.num_features, outputs if last else hidden
            self.convs.append(layer(options, graph, width, out, last))
            if options.skip:
                self.skips.append(nn.Linear(width, out))
            if options.norm and not last:
                self.norms.append(
                    {"layer": nn.LayerNorm, "batch": nn.BatchNorm1d}[options.norm](out)
                )

    def forward(self, graph: Data) -> Tensor:
        h = graph.x
        edges = [part for part in (graph.edge_index, graph.edge_attr) if part is not None]
        for index, conv in enumerate(self.convs):
            out = conv(h) if isinstance(conv, nn.Linear) else conv(h, *edges)
            h = out + self.skips[index](h) if self.skips else out
            if conv is not self.convs[-1]:
                h = self.activation(self.norms[index](h) if self.norms else h)
        return h


class Agnn(nn.Module):
    def __init__(self, options: argparse.Namespace, graph: Data, outputs: int) -> None:
        super().__init__()
        self.lin_in = nn.Linear(graph.num_features, options.hidden)
        self.convs = nn.ModuleList(pyg.AGNNConv() for _ in range(options.layers))
        self.lin_out = nn.Linear(options.hidden, outputs)

    def forward(self, graph: Data) -> Tensor:
        h = F.relu(self.lin_in(graph.x))
        for conv in self.convs:
            h = conv(h, graph.edge_index)
        return self.lin_out(h)


class Reference:
    def __init__(self, folder: Path, words: list[str], weights: dict[str, Tensor]) -> None:
        self.options = options = parse_options(words)
        self.graph = graph = read_graph(folder, options)
        outputs = graph.y.shape[1] if options.label_type else int(graph.y.max()) + 1
        self.model = (Agnn if options.model == "agnn" else Stack)(options, graph, outputs)
        self.model.load_state_dict(weights, strict=True)
        self.optimizer = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam}[options.optimizer](
            self.model.parameters(), options.lr, weight_decay=options.weight_decay
        )

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        if self.options.label_type == "number":
            return F.mse_loss(logits, labels)
        if self.options.label_type == "multi":
            return F.binary_cross_entropy_with_logits(logits, labels)
        return F.cross_entropy(
            logits, labels, 1 / labels.bincount() if self.options.class_weight else None
        )

    def step(self) -> float:
        train = self.graph.train
        self.optimizer.zero_grad()
        loss = self.loss(self.model.train()(self.graph)[train], self.graph.y[train])
        loss.backward()
        self.optimizer.step()
        return loss.item()

    def logits(self) -> Tensor:
        return self.model.eval()(self.graph).detach()
