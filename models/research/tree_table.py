"""The top of a fitted tree as a table, in the inputs' own units, whichever library grew it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ...kb.messages import MixlifeError, argument
from ...kb.scales import scale_of
from ..estimators.pipeline import Member, Pipeline
from .responses import TRANSFORMED

#: For each node that splits: its column, its threshold, and the nodes below and above that.
Nodes = dict[Any, tuple[int, float, Any, Any]]
_COMPARE = {"<": np.less, "≥": np.greater_equal, "≤": np.less_equal, ">": np.greater}


def first_tree(fitted: Any) -> tuple[Member, Nodes] | None:
    """Return the first member that has a tree, with that tree's splits."""
    members = fitted.members.values() if isinstance(fitted, Pipeline) else ()
    return next(((m, found) for m in members if (found := _nodes(m.estimator)) is not None), None)


def tree_table(pipeline: Any, records: pd.DataFrame, depth: int) -> pd.DataFrame:
    """Send the records down a model's tree; of a forest or a boosted model, the first.

    Returns
    -------
    DataFrame
        One row a node, each before its children: ``node`` (the root is 1, and the children of
        n are 2n and 2n + 1), ``depth``, the condition that leads to it (``input``, ``side``,
        ``threshold``), the ``records`` that reach it, their ``value`` (the mean on the model's
        scale, or the commonest class), and whether it is a ``leaf``.
    """
    if not (grown := first_tree(pipeline)):
        raise MixlifeError(
            "This model has no tree to show. "
            f"Use {argument('model', 'tree')}, forest, xgboost or lightgbm."
        )
    member, splits = grown
    sides = "<≥" if hasattr(member.estimator, "get_booster") else "≤>"
    matrix, link = pipeline.matrix(records), pipeline.link
    x, measured = member.transform(matrix), records["value"].to_numpy()
    unscaled = pd.DataFrame(member.steps[0].fill(matrix), columns=pipeline.inputs)
    scale = scale_of(link.property) if pipeline.classifier else None

    def typical(values: Any) -> Any:
        if not len(values):
            return None
        if scale:
            return f"{scale.names[np.bincount(scale.band(values)).argmax()]} {scale.noun}"
        return float(link.back(link.forward(values).mean()))

    def in_units(column: int, threshold: float) -> tuple[str, float]:
        name = member.names[column]
        if name not in unscaled:
            return f"{name} (scaled)", threshold
        order = np.argsort(x[:, column])[: np.isfinite(x[:, column]).sum()]
        value = np.interp(threshold, x[order, column], unscaled[name].to_numpy()[order])
        name, _, back = TRANSFORMED.get(name, (name, float, float))
        return name, float(back(value))

    def walk(node: Any, number: int, rows: Any, condition: tuple[Any, ...]) -> Iterator[Any]:
        level = number.bit_length() - 1
        yield number, level, *condition, rows.sum(), typical(measured[rows]), node not in splits
        if node in splits and level < depth:
            column, threshold, *children = splits[node]
            name, shown = in_units(column, threshold)
            values = x[:, column].astype(np.float32).astype(float)  # as the libraries see them
            for step, (child, side) in enumerate(zip(children, sides, strict=True)):
                reached = rows & _COMPARE[side](values, threshold)
                yield from walk(child, 2 * number + step, reached, (name, side, shown))

    nodes = walk(next(iter(splits), None), 1, np.ones(len(x), dtype=bool), (None, None, np.nan))
    names = ["node", "depth", "input", "side", "threshold", "records", "value", "leaf"]
    return pd.DataFrame(nodes, columns=names)


def _nodes(estimator: Any) -> Nodes | None:
    """Read the first tree, root first."""
    if hasattr(estimator, "get_booster"):
        nodes = (
            estimator.get_booster()[:1].trees_to_dataframe().query("Tree == 0").dropna(subset="Yes")
        )
        return {
            n.ID: (int(n.Feature[1:]), float(np.float32(n.Split)), n.Yes, n.No)
            for n in nodes.itertuples()
        }
    if hasattr(estimator, "booster_"):
        nodes = estimator.booster_.trees_to_dataframe().query("tree_index == 0")
        column = estimator.booster_.feature_name().index
        return {
            n.node_index: (column(n.split_feature), n.threshold, n.left_child, n.right_child)
            for n in nodes.dropna(subset="left_child").itertuples()
        }
    tree = getattr(getattr(estimator, "estimators_", [estimator])[0], "tree_", None)
    if tree is None:
        return None
    return {
        n: (tree.feature[n], tree.threshold[n], tree.children_left[n], tree.children_right[n])
        for n in np.flatnonzero(tree.children_left >= 0)
    }
