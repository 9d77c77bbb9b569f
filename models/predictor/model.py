"""The default model of one property: fitting it, asking it, and keeping it as plain arrays.

Concrete, mortar and paste are fitted separately, and each needs 8 records with a w/b.

A source with 150 records or more is also fitted alone, and its own mixes are answered from that
fit. Such a fit finds the source's own scatter, and is more accurate for strength. At most the four
largest sources get one, and a mix with no source is never answered from it.

The score at the foot of a report is stored with hashes of the records, the priors and the code that
earned it. Once any of them differs, the score is no longer shown, and ``mixlife evaluate`` gives
the current one.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from ...kb.arrays import NO_TEXT, Floats, Integers, Mask, Objects, floats, is_filled, texts
from ...kb.messages import MixlifeError, for_terminal
from ...kb.mix.conditions import age_at_test, treated, typical
from ...kb.paths import constants
from ...kb.reading import TableLike, checked_rows
from ...kb.text import folded
from ...kb.vocabulary import find_property
from ..predictions import Predictions
from ..reasons import Reason, any_reason, repeated
from .answers import Answers, NextTest
from .conditioning import chunks
from .covariance import Hyperparameters
from .evidence import Evidence
from .inputs import INPUTS, Encoded, encode, material_of, source_of
from .priors import Priors, priors_of
from .scores import Summary, summarise
from .surface import Surface
from .trees import Trees
from .trend import Trend

FORMAT = 2
#: A material gets a model once it has this many records.
LEAST_RECORDS = 8
#: The few largest sources with this many records are also fitted alone, to answer their own rows.
_OWN_RECORDS, _OWN_SURFACES = 150, 4
_ROWS_AT_ONCE = 25_000
#: What each class's arrays are called in a saved model.
_STORED_AS = {
    Surface: "Surface",
    Hyperparameters: "Scales",
    Trees: "Trees",
    Evidence: "Evidence",
    Encoded: "Encoded",
}


@dataclass(repr=False)
class Model:
    """The default predictor of one property. Concrete, mortar and paste are fitted separately.

    Get one from `default_model`.

    Attributes
    ----------
    property_name : str
        The property that it predicts.
    """

    property_name: str
    trend: Trend
    #: By material, and by "material/number" for a large source with a surface of its own.
    parts: dict[str, tuple[Surface, Evidence]]
    #: The records' ``sources``, ``mixes`` and ``keys``, and what `summary` reports.
    about: dict[str, Any]

    @property
    def summary(self) -> Summary:
        """What the model rests on, and its held-out score."""
        about = self.about
        return summarise(self.property_name, len(about["keys"]), about["studies"], about["hash"])

    @property
    def inputs(self) -> list[str]:
        """The record columns that the model reads."""
        return list(dict.fromkeys(c for name in self.trend.names for c in INPUTS[name].columns))

    def __repr__(self) -> str:
        return f"Model({self.property_name!r}): {self.summary.describe()}"

    def predict(self, rows: TableLike, known: TableLike | None = None) -> pd.DataFrame:
        """Predict each row, with a 90 % range for a new test result.

        Parameters
        ----------
        rows : DataFrame, dict, list of dicts or typed mix
            Mixes and test conditions. The age is 28 days unless given.
        known : DataFrame, optional
            Measured results: the same columns, with ``value`` and optionally ``qualifier``,
            ``sd`` and ``n``. Each calibrates the rows of its ``source`` and material, or its
            own mix alone if it has no source. Bounds and treated specimens never calibrate.
            Records that the model was fitted on calibrate their source without being listed.

        Returns
        -------
        DataFrame
            Aligned with `rows`: ``mix``, ``value`` (the median), ``low``, ``high``, ``ln_sd``,
            ``age_days``, ``class``, ``class_chance``, ``outside`` (beyond both records and
            priors), ``assumed`` (an effect rests on a prior), ``reasons``, ``support`` (similar
            records), ``calibrated_on``, ``conflict``, ``specimen`` (the shape that a strength
            refers to) and ``basis`` (all that in a few words). Where there is no number,
            ``reasons`` says what would help.
        """
        frame = checked_rows(rows)
        return self.predictions(frame, checked_results(known, self.property_name)).to_frame(frame)

    def predictions(self, rows: pd.DataFrame, known: pd.DataFrame | None = None) -> Predictions:
        """Return what `predict` does, as data, for rows and results that are already checked."""
        found, materials = Predictions.blank(len(rows)), material_of(rows)
        found.age_days[:] = age_at_test(floats(rows, "age_days"))
        for name in set(materials) - set(self.parts):
            why = Reason("no_number", items=(Reason("few_of_material", material=name),))
            found.reasons[materials == name] = repeated((why,), 1)
        for positions, answers in self._answers(rows, known):
            found.put(positions, answers.predictions())
        return found

    def values(self, mixes: TableLike) -> Floats:
        """Return the medians alone, uncalibrated, and with no check that the records reach."""
        rows = checked_rows(mixes)
        result = np.full(len(rows), np.nan)
        for material, (surface, _) in self.parts.items():
            own = np.flatnonzero(material_of(rows) == material)
            points = surface.points(encode(rows.iloc[own], self.trend.names), own)
            for part in chunks(np.arange(len(own))):
                some = points[part]
                result[own[part]] = self.trend.restore(surface.mean(some, surface.features(some)))
        return result

    def next_test(self, rows: TableLike, known: TableLike | None = None) -> NextTest | None:
        """Choose the mix whose test would most narrow the others of its source.

        Returns None if no source has both an untested mix and another one, or if the gain is
        under 2 %.
        """
        frame = checked_rows(rows)
        if not is_filled(source_of(frame)).any():
            return None
        parts = self._answers(frame, checked_results(known, self.property_name))
        options = [option for _, answers in parts for option in answers.next_tests()]
        options = [option for option in options if option[1].narrowing >= 0.02]
        return max(options, key=lambda option: option[0])[1] if options else None

    def nearest(self, rows: TableLike, k: int = 3) -> pd.DataFrame:
        """Return each row's `k` most similar records, from different sources. A row needs a w/b.

        The columns are ``row`` (a position in `rows`), ``mix``, the record's ``key``, ``source``,
        ``record_mix`` and ``value``, its inputs, and ``distance`` (1 or less is similar).
        """
        frame, found = checked_rows(rows), []
        shown = [name for name in self.trend.names if INPUTS[name].columns == (name,)]
        materials = np.where(is_filled(floats(frame, "w_b")), material_of(frame), NO_TEXT)
        for material, (surface, evidence) in self.parts.items():
            own = np.flatnonzero(materials == material)  # none, for a source's own part
            points = surface.points(encode(frame.iloc[own], self.trend.names), own)
            chosen, distance = evidence.nearest(points, k)
            row, record = np.repeat(own, chosen.shape[1]), chosen.ravel()
            values = evidence.encoded.values[record][:, self.trend.positions(shown)]
            columns = {
                "row": row,
                "mix": texts(frame, "mix")[row],
                "key": [self.about["keys"][i] for i in evidence.position[record]],
                "source": [self.about["sources"][i] for i in evidence.source[record]],
                "record_mix": [self.about["mixes"][i] for i in evidence.position[record]],
                "value": evidence.measured[record],
                **{name: INPUTS[name].natural(v) for name, v in zip(shown, values.T, strict=True)},
                "distance": distance.ravel(),
            }
            found.append(pd.DataFrame(columns))
        return pd.concat(found).sort_values(["row", "distance"], ignore_index=True)

    def _answers(
        self, rows: pd.DataFrame, known: pd.DataFrame | None
    ) -> Iterator[tuple[Integers, Answers]]:
        """Yield the positions of some rows, and what their part of the model makes of them."""
        known = rows.iloc[:0] if known is None else known
        known = known[is_filled(floats(known, "value")) & ~treated(known)]
        of_rows, of_known = self._part_of(rows), self._part_of(known)
        for name, (surface, evidence) in self.parts.items():
            own = np.flatnonzero(of_rows == name)
            step = _ROWS_AT_ONCE + 4 * len(known)  # each step takes up all the results anew
            for start in range(0, len(own), step):
                some = own[start : start + step]
                asked = rows.iloc[some], known[of_known == name]
                yield some, Answers(self.property_name, surface, evidence, self.about, *asked)

    def _part_of(self, rows: pd.DataFrame) -> Objects:
        """Name the part that answers each row; `parts` may lack it."""
        names = material_of(rows)
        for name, (_, evidence) in self.parts.items():
            material, _, source = name.partition("/")
            if source:
                own = source_of(rows) == folded(self.about["sources"][int(source)])
                own = np.flatnonzero(own & (names == material))
                lacking = evidence.unsupported(encode(rows.iloc[own], self.trend.names).values)
                names[own[~any_reason(lacking, len(own))]] = name
        return names

    def to_bytes(self) -> bytes:
        """Return the model as a NumPy ``.npz`` archive of plain arrays and JSON, with no pickle."""
        header = {"format": FORMAT, "property": self.property_name, "priors": self.trend.priors}
        header["own_priors"] = {n: s.trend.priors for n, (s, _) in self.parts.items() if "/" in n}
        text = json.dumps(header | {"about": self.about, "materials": list(self.parts)})
        arrays: dict[str, Any] = {"header": np.frombuffer(text.encode(), dtype=np.uint8)}
        for material, (surface, evidence) in self.parts.items():
            for piece in (surface, surface.hyper, surface.trees, evidence, evidence.encoded):
                for field in fields(piece) if piece else ():
                    if isinstance(value := getattr(piece, field.name), np.ndarray):
                        arrays[f"{material}.{_STORED_AS[type(piece)]}.{field.name}"] = value
        np.savez(buffer := io.BytesIO(), **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        """Read what `to_bytes` wrote. Raises `MixlifeError` for anything else."""
        try:
            with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as archive:
                arrays = dict(archive)
            header = json.loads(arrays["header"].tobytes())
            if header["format"] > FORMAT:
                raise MixlifeError("This model was saved by a newer mixlife. Upgrade to use it.")
            trend = Trend(header["priors"])
            own = {name: Trend(priors) for name, priors in header.get("own_priors", {}).items()}
            parts = {n: _restored(arrays, n, own.get(n, trend)) for n in header["materials"]}
            return cls(header["property"], trend, parts, header["about"])
        except MixlifeError:
            raise
        except (ValueError, LookupError, TypeError, OSError, EOFError, RuntimeError,
                zipfile.BadZipFile) as error:  # fmt: skip
            raise MixlifeError(
                f"This is not a mixlife model, or it is damaged ({error})."
            ) from None


def checked_results(known: TableLike | None, property_name: str) -> pd.DataFrame | None:
    """Return the results of one property, from a ``value`` column or from one of its name."""
    if known is None:
        return None
    results, quantity = checked_rows(known), find_property(property_name)
    column = "value" if "value" in results else property_name
    if column not in results:
        raise MixlifeError(f"The known results need a column called value or {property_name}.")
    if "property" in results and column == "value":
        results = results[results["property"] == property_name]
    values = floats(results, column)
    if (impossible := quantity.impossible(values)).any():
        raise MixlifeError(quantity.why_impossible(values[impossible][0]))
    return results.assign(value=values)


def _restored(arrays: dict[str, Any], material: str, trend: Trend) -> tuple[Surface, Evidence]:
    def own(kind: type) -> dict[str, Any]:
        prefix = f"{material}.{_STORED_AS[kind]}."
        return {key.removeprefix(prefix): a for key, a in arrays.items() if key.startswith(prefix)}

    trees = Trees(**own(Trees)) if own(Trees) else None
    surface = Surface(
        trend=trend, hyper=Hyperparameters(**own(Hyperparameters)), trees=trees, **own(Surface)
    )
    return surface, Evidence(trend=trend, encoded=Encoded(**own(Encoded)), **own(Evidence))


def fit_model(property_name: str, records: pd.DataFrame, learned: Priors | None = None) -> Model:
    """Fit the default predictor.

    Parameters
    ----------
    property_name : str
    records : DataFrame
        Canonical columns, with ``value`` and ``study``, as `mixlife.kb.training_records` gives
        them. Records without a w/b are left out, unless they show the effect of an exposure.
    learned : dict, optional
        Priors to use in place of those that were learned from all the public sets.

    Raises
    ------
    MixlifeError
        If there are too few records. The message says how to get some.
    """
    quantity = find_property(property_name)
    trend, alone = (Trend(priors_of(quantity.name, learned, alone=a)) for a in (False, True))
    records = checked_rows(records)
    records = records[usable(trend, records)]
    counts = pd.Series(material_of(records)).value_counts()
    materials = sorted(counts.index[counts >= LEAST_RECORDS])
    if not materials:
        public = constants("priors")[quantity.name].get("public")
        also = f", or a public set with 'mixlife datasets add {public}'" if public else ""
        raise MixlifeError(
            f"Too few records of {quantity.label} to predict it: {len(records)} can be used, and "
            f"{LEAST_RECORDS} are needed. Add your own"
            + for_terminal(f" with 'mixlife add FILE'{also}.", ".")
        )
    from .fitting import TYPICAL, fit_surface

    records = records[np.isin(material_of(records), materials)]
    study, studies = pd.factorize(texts(records, "study"), use_na_sentinel=False)
    source, sources = pd.factorize(source_of(records), use_na_sentinel=False)
    study = np.where(typical(records) & trend.priors["pinned"], TYPICAL, study + TYPICAL + 1)
    measured, parts = records["value"].to_numpy(dtype=float), {}
    digest = hashlib.sha256(json.dumps(trend.priors).encode())
    for name, own in _parts(material_of(records), np.where(pd.isna(sources)[source], -1, source)):
        encoded = encode(records.iloc[own], trend.names)
        used = alone if "/" in name else trend
        taught = pd.Index(texts(records, "collection")[own]).isin(used.priors["taught_by"])
        surface = fit_surface(used, encoded, study[own], trend.transform(measured[own]), taught)
        parts[name] = surface, Evidence(used, encoded, measured[own], source[own], own)
        content = np.column_stack([encoded.values, measured[own], study[own]])
        digest.update(np.nan_to_num(content * 1e3, nan=-1).round().astype("<i8").tobytes())
    about = {
        "sources": _names(records.iloc[np.unique(source, return_index=True)[1]], "source"),
        "mixes": _names(records, "mix"),
        "keys": _names(records, "key"),
        "studies": len(studies),
        "undated": bool(np.isnan(floats(records, "age_days")).mean() > 0.5),
        "hash": digest.hexdigest()[:16],
    }
    return Model(quantity.name, trend, parts, about)


def _names(records: pd.DataFrame, column: str) -> list[str]:
    return ["" if name is None else str(name) for name in texts(records, column)]


def _parts(materials: np.ndarray, source: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the name and the records of each surface. An unknown source is numbered -1."""
    for material in sorted(set(materials)):
        own = np.flatnonzero(materials == material)
        yield material, own
        sizes = pd.Series(source[own]).value_counts().drop(-1, errors="ignore")
        for number in sizes.index[sizes >= _OWN_RECORDS][:_OWN_SURFACES]:
            yield f"{material}/{number}", own[source[own] == number]


def usable(trend: Trend, records: pd.DataFrame) -> Mask:
    values = dict(zip(trend.names, encode(records, trend.names).values.T, strict=True))
    kept = ~np.isnan(values["w_b"])
    for name, entry in trend.priors["needs_records"].items():
        kept |= values[name] > INPUTS[name].scaled(entry["range"][1]) + 1e-4
    for name in trend.priors["required"]:
        kept &= ~np.isnan(values[name])
    if "exposure_days" in trend.axes:  # a reading before any exposure says nothing of its rate
        kept &= floats(records, "exposure_days") != 0
    return kept & is_filled(floats(records, "value"))
