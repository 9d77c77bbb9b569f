"""The default model of one property: fitting it, asking it, and keeping it as plain arrays."""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from ...kb.messages import MixlifeError
from ...kb.paths import constants
from ...kb.vocabulary import find_property
from .answers import Question
from .basis import Basis, basis_of
from .calibration import chunks
from .case import NextTest
from .covariance import Scales
from .evidence import Evidence
from .inputs import INPUTS, Encoded, complete, encode, folded, material_of, source_of
from .summary import Summary, summarise
from .surface import Surface
from .trees import Trees

FORMAT = 1
#: A material gets a model once it has this many records.
LEAST_RECORDS = 8
#: The few largest sources with this many records get a surface of their own, so that other
#: collections' scatter does not blur theirs, unless they hold most of the records anyway.
_OWN_RECORDS, _OWN_SURFACES, _MOST = 150, 4, 0.85


@dataclass
class Model:
    """A property's predictor. Concrete, mortar and paste each have a surface of their own.

    Get one from `default_model` or `fit_model`. The `rows` that its methods take are frames in
    the canonical columns; columns that are absent count as not given.
    """

    property_name: str
    basis: Basis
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
        return list(dict.fromkeys(c for name in self.basis.names for c in INPUTS[name].columns))

    def part_of(self, rows: pd.DataFrame) -> np.ndarray:
        """Name the part that answers each complete row; `parts` may lack it."""
        names = material_of(rows).copy()
        for name, (_, evidence) in self.parts.items():
            material, _, source = name.partition("/")
            if source:
                own = source_of(rows) == folded(self.about["sources"][int(source)])
                own = np.flatnonzero(own & (names == material))
                lacking = evidence.unsupported(encode(rows.iloc[own], self.basis.names).values)
                names[own[sum(lacking.values(), np.zeros(len(own))) == 0]] = name
        return names

    def predict(self, rows: pd.DataFrame, known: pd.DataFrame | None = None) -> pd.DataFrame:
        """Predict each row, with a 90 % range for a new test result.

        Parameters
        ----------
        rows : DataFrame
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
        return Question(self, rows, known).answers().set_axis(rows.index)

    def values(self, rows: pd.DataFrame) -> np.ndarray:
        """Return the medians alone, uncalibrated, and with no check that the records reach."""
        rows, result = complete(rows), np.full(len(rows), np.nan)
        for material, (surface, _) in self.parts.items():
            own = np.flatnonzero(material_of(rows) == material)
            points = surface.points(encode(rows.iloc[own], self.basis.names), own)
            for part in chunks(np.arange(len(own))):
                some = points[part]
                result[own[part]] = self.basis.restore(surface.mean(some, surface.features(some)))
        return result

    def next_test(self, rows: pd.DataFrame, known: pd.DataFrame | None = None) -> NextTest | None:
        """Choose the mix whose test would most narrow the others of its source.

        Returns None if no source has both an untested mix and another one.
        """
        return Question(self, rows, known).next_test()

    def nearest(self, rows: pd.DataFrame, k: int = 3) -> pd.DataFrame:
        """Return each row's `k` most similar records, preferring different sources.

        The columns are ``row`` (a position in `rows`), ``mix``, the record's ``key``, ``source``,
        ``record_mix`` and ``value``, its inputs, and ``distance`` (1 or less is similar).
        """
        rows, found = complete(rows), []
        shown = [name for name in self.basis.names if INPUTS[name].columns == (name,)]
        for material, (surface, evidence) in self.parts.items():
            own = np.flatnonzero(material_of(rows) == material)  # none, for a source's own part
            points = surface.points(encode(rows.iloc[own], self.basis.names), own)
            chosen, distance = evidence.nearest(points, k)
            row, record = np.repeat(own, chosen.shape[1]), chosen.ravel()
            values = evidence.encoded.values[record][:, self.basis.positions(shown)]
            columns = {
                "row": row,
                "mix": rows["mix"].to_numpy()[row],
                "key": [self.about["keys"][i] for i in evidence.position[record]],
                "source": [self.about["sources"][i] for i in evidence.source[record]],
                "record_mix": [self.about["mixes"][i] for i in evidence.position[record]],
                "value": evidence.measured[record],
                **{name: INPUTS[name].natural(v) for name, v in zip(shown, values.T, strict=True)},
                "distance": distance.ravel(),
            }
            found.append(pd.DataFrame(columns))
        return pd.concat(found).sort_values(["row", "distance"], ignore_index=True)

    def to_bytes(self) -> bytes:
        """Return the model as a NumPy ``.npz`` archive of plain arrays and JSON, with no pickle."""
        header = {"format": FORMAT, "property": self.property_name, "priors": self.basis.priors}
        text = json.dumps(header | {"about": self.about, "materials": list(self.parts)})
        arrays: dict[str, Any] = {"header": np.frombuffer(text.encode(), dtype=np.uint8)}
        for material, (surface, evidence) in self.parts.items():
            for piece in (surface, surface.scales, surface.trees, evidence, evidence.encoded):
                for field in fields(piece) if piece else ():
                    if isinstance(value := getattr(piece, field.name), np.ndarray):
                        arrays[f"{material}.{type(piece).__name__}.{field.name}"] = value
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
            basis = Basis(header["priors"])
            parts = {name: _restored(arrays, name, basis) for name in header["materials"]}
            return cls(header["property"], basis, parts, header["about"])
        except MixlifeError:
            raise
        except (ValueError, LookupError, TypeError, OSError, EOFError, RuntimeError,
                zipfile.BadZipFile) as error:  # fmt: skip
            raise MixlifeError(
                f"This is not a mixlife model, or it is damaged ({error})."
            ) from None


def _restored(arrays: dict[str, Any], material: str, basis: Basis) -> tuple[Surface, Evidence]:
    def own(kind: type) -> dict[str, Any]:
        prefix = f"{material}.{kind.__name__}."
        return {key.removeprefix(prefix): a for key, a in arrays.items() if key.startswith(prefix)}

    trees = Trees(**own(Trees)) if own(Trees) else None
    surface = Surface(basis=basis, scales=Scales(**own(Scales)), trees=trees, **own(Surface))
    return surface, Evidence(basis=basis, encoded=Encoded(**own(Encoded)), **own(Evidence))


def fit_model(property_name: str, records: pd.DataFrame) -> Model:
    """Fit the default predictor.

    Parameters
    ----------
    property_name : str
    records : DataFrame
        Canonical columns, with ``value`` and ``study``, as `mixlife.kb.training_records` gives
        them. Records without a w/b are left out, unless they show the effect of an exposure.

    Raises
    ------
    MixlifeError
        If there are too few records. The message says how to get some.
    """
    quantity = find_property(property_name)
    basis, records = basis_of(quantity.name), complete(records, "study", "key", "value")
    records = records[_usable(basis, records)]
    counts = pd.Series(material_of(records)).value_counts()
    materials = sorted(counts.index[counts >= LEAST_RECORDS])
    if not materials:
        public = constants("priors")[quantity.name].get("public")
        raise MixlifeError(
            f"Too few records of {quantity.label} to predict it: {len(records)} can be used, and "
            f"{LEAST_RECORDS} are needed. Add your own with 'mixlife add FILE'"
            + (f", or a public set with 'mixlife datasets add {public}'." if public else ".")
        )
    from .fitting import fit_surface

    records = records[np.isin(material_of(records), materials)]
    study, studies = pd.factorize(records["study"], use_na_sentinel=False)
    source, sources = pd.factorize(source_of(records), use_na_sentinel=False)
    measured, parts = records["value"].to_numpy(dtype=float), {}
    digest = hashlib.sha256(json.dumps(basis.priors).encode())
    for name, own in _parts(material_of(records), np.where(pd.isna(sources)[source], -1, source)):
        encoded = encode(records.iloc[own], basis.names)
        surface = fit_surface(basis, encoded, study[own], basis.transform(measured[own]))
        parts[name] = surface, Evidence(basis, encoded, measured[own], source[own], own)
        content = np.column_stack([encoded.values, measured[own], study[own]])
        digest.update(np.nan_to_num(content * 1e3, nan=-1).round().astype("<i8").tobytes())
    about = {
        "sources": _texts(records["source"].iloc[np.unique(source, return_index=True)[1]]),
        "mixes": _texts(records["mix"]),
        "keys": _texts(records["key"]),
        "studies": len(studies),
        "undated": bool(records["age_days"].isna().mean() > 0.5),
        "hash": digest.hexdigest()[:16],
    }
    return Model(quantity.name, basis, parts, about)


def _texts(column: pd.Series) -> list[str]:
    return list(map(str, column.to_numpy(dtype=object, na_value="")))


def _parts(materials: np.ndarray, source: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the name and the records of each surface. An unknown source is numbered -1."""
    for material in sorted(set(materials)):
        own = np.flatnonzero(materials == material)
        yield material, own
        sizes = pd.Series(source[own]).value_counts().drop(-1, errors="ignore")
        for number in sizes.index[sizes.between(_OWN_RECORDS, _MOST * len(own))][:_OWN_SURFACES]:
            yield f"{material}/{number}", own[source[own] == number]


def _usable(basis: Basis, records: pd.DataFrame) -> np.ndarray:
    values = dict(zip(basis.names, encode(records, basis.names).values.T, strict=True))
    usable = ~np.isnan(values["w_b"])
    for name, entry in basis.priors["needs_records"].items():
        usable |= values[name] > INPUTS[name].scaled(entry["range"][1]) + 1e-4
    for name in basis.priors["required"]:
        usable &= ~np.isnan(values[name])
    if "exposure_days" in basis.axes:  # a reading before any exposure says nothing of its rate
        usable &= (records["exposure_days"] != 0).to_numpy()
    return usable & records["value"].notna().to_numpy()
