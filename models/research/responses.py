"""A fitted model as explanations see it: its response to each input alone, and its first tree."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, floats
from ...kb.cements import parse_cement
from ...kb.messages import MixlifeError, argument
from ...kb.mix.composition import binder_shares
from ...kb.scales import scale_of
from ...kb.training.inputs import TRANSFORMED, numeric_columns
from ...kb.vocabulary import ADDITIONS, MIX_COLUMNS
from ..estimators.pipeline import Member, Pipeline
from ..saved import SavedModel
from ..saved.domain import beyond_training

SHARES = [f"{name}_pct" for name in ADDITIONS]
_ADDED = [*SHARES, "unnamed_pct"]
# These follow from the others, and would count them twice.
_DEPENDENT = ("water_kg_m3", "cement_pct", "recycled_aggregate_kg_m3")
#: For each node that splits: its column, its threshold, and the nodes below and above that.
Nodes = dict[Any, tuple[int, float, Any, Any]]
_COMPARE = {"<": np.less, "≥": np.greater_equal, "≤": np.less_equal, ">": np.greater}


@dataclass(frozen=True)
class DefaultResponse:
    """The default predictor. Water follows from binder and w/b, and cement is the rest.

    The shares count a blended cement's additions, so its type stands only for what else it brings.
    """

    model: SavedModel

    def inputs(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return the independent inputs of mixes or records."""
        names = [name for name in self.model.fitted.inputs if name not in _DEPENDENT]
        names += ["material", *SHARES]
        if "co2_pct" in names:
            names.append("method")
        inputs = rows.reindex(columns=list(dict.fromkeys(names)))
        if "coarse_aggregate_kg_m3" in inputs:
            inputs["coarse_aggregate_kg_m3"] += rows["recycled_aggregate_kg_m3"].fillna(0)
        named = inputs[SHARES].sum(axis=1)
        stated = rows["cement_pct"].notna()
        inputs.loc[stated, SHARES] = inputs.loc[stated, SHARES].fillna(0)
        inputs["unnamed_pct"] = (100 - rows["cement_pct"] - named).round(1).fillna(0)
        blended = _additions_in(rows["cement_type"]) > 0
        inputs[_ADDED] = inputs[_ADDED].mask(blended, binder_shares(rows)[_ADDED])
        return inputs

    def ranges(self, inputs: pd.DataFrame, held: pd.DataFrame | None) -> pd.DataFrame:
        """Return ``value``, ``low``, ``high`` and ``outside``, which the inputs alone settle."""
        found = vars(self.model.fitted.predictions(self._rows(inputs)))
        columns = {name: found[name] for name in ("value", "low", "high", "outside")}
        return pd.DataFrame(columns, inputs.index)

    def values(self, inputs: pd.DataFrame) -> Floats:
        """Return the predictions alone."""
        return self.model.fitted.values(self._rows(inputs))

    def _rows(self, inputs: pd.DataFrame) -> pd.DataFrame:
        """Return the mixes as batched: the predictor adds a blend's own additions itself."""
        rows = inputs.reset_index(drop=True)
        if "cement_type" in rows and (blend := _additions_in(rows["cement_type"])).any(axis=None):
            portland = (100 - rows[_ADDED].sum(axis=1)).clip(lower=0)
            batched = rows[_ADDED] - blend.mul(portland / (100 - blend.sum(axis=1)), axis=0)
            # A mix with less of an addition than its blend holds is made with Portland cement.
            possible = (batched.fillna(-blend) > -1e-6).all(axis=1)
            rows[_ADDED] = rows[_ADDED].mask(possible, batched.clip(lower=0), axis=0)
            types = rows["cement_type"].astype(object)
            plain = {t: "P·I" if parse_cement(t).chinese else "CEM I" for t in set(types.dropna())}
            rows["cement_type"] = types.where(possible | (blend == 0).all(axis=1), types.map(plain))
        added = rows[_ADDED].sum(axis=1, skipna=False)
        water = floats(rows, "binder_kg_m3") * floats(rows, "w_b")
        rows = rows.assign(cement_pct=(100 - added).clip(lower=0), water_kg_m3=water)
        # With every column of a checked mix, these are not read and checked again.
        return rows.reindex(columns=rows.columns.union([*MIX_COLUMNS, "declared_w_b"]))


@dataclass(frozen=True)
class PipelineResponse:
    """A model of the catalogue, with ages and times in days whatever it makes of them."""

    model: SavedModel

    def inputs(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return the inputs of mixes or records."""
        names = (TRANSFORMED[n][0] if n in TRANSFORMED else n for n in self.model.fitted.inputs)
        numbers = numeric_columns(rows, self.model.card["property"])
        return numbers.reindex(columns=list(dict.fromkeys(names)))

    def ranges(self, inputs: pd.DataFrame, held: pd.DataFrame | None) -> pd.DataFrame:
        """Return ``value``, ``low``, ``high`` and ``outside``. A class has no range.

        `held` has the same for the mix that each row was moved from, whose doubts carry over.
        """
        pipeline, matrix = self.model.fitted, self._matrix(inputs)
        if pipeline.classifier:
            low = high = np.nan
        else:
            link, modelled = pipeline.link, pipeline.modelled(matrix)
            down = up = pipeline.calibration.margin()
            if held is not None:
                ends = link.forward(held[["low", "value", "high"]])
                down, up = np.fmax(np.diff(ends), down).T
            low, high = link.back(modelled - down), link.back(modelled + up)
        outside = pd.Series(False, matrix.index)
        for name, values in matrix.items():
            seen = pipeline.seen[name]
            below, above = beyond_training(values, seen.low, seen.high)
            outside |= below | above
        if held is not None:
            outside |= held["outside"].to_numpy()
        columns = {"value": pipeline.values(matrix), "low": low, "high": high, "outside": outside}
        return pd.DataFrame(columns)

    def values(self, inputs: pd.DataFrame) -> Floats:
        """Return the predictions alone; for a classifier, positions on the class scale."""
        return self.model.fitted.values(self._matrix(inputs))

    def _matrix(self, inputs: pd.DataFrame) -> pd.DataFrame:
        made = {n: forward(inputs[c]) for n, (c, forward, _) in TRANSFORMED.items() if c in inputs}
        return inputs.assign(**made)[self.model.fitted.inputs]


Response = DefaultResponse | PipelineResponse


def _additions_in(cement_types: pd.Series) -> pd.DataFrame:
    """Return the additions inside each cement, in % of it."""
    codes, types = pd.factorize(cement_types, use_na_sentinel=False)
    alone = pd.DataFrame({"cement_type": types, "cement_pct": 100.0, **dict.fromkeys(SHARES, 0.0)})
    return binder_shares(alone)[_ADDED].iloc[codes].set_axis(cement_types.index)


def first_tree(fitted: Any) -> tuple[Member, Nodes] | None:
    """Return the first member that has a tree, with that tree's splits."""
    members = fitted.members.values() if isinstance(fitted, Pipeline) else ()
    return next(((m, found) for m in members if (found := _nodes(m.estimator)) is not None), None)


def tree_table(pipeline: Any, records: pd.DataFrame, depth: int) -> pd.DataFrame:
    """Send the records down a model's tree; of a forest or a boosted model, the first.

    Return a row for each node, before its children: ``node`` (the root is 1, and the children of n
    are 2n and 2n + 1), ``depth``, the condition that leads to it (``input``, ``side``,
    ``threshold``), the ``records`` that reach it, their ``value`` (the mean on the model's scale,
    or the commonest class), and whether it is a ``leaf``.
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
        nodes = estimator.get_booster()[:1].trees_to_dataframe().query("Tree == 0")
        return {
            n.ID: (int(n.Feature[1:]), float(np.float32(n.Split)), n.Yes, n.No)
            for n in nodes.dropna(subset="Yes").itertuples()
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
