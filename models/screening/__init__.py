"""The main job: a list of mixes, set against the literature and a project's requirement."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from ...kb.arrays import floats, texts
from ...kb.messages import MixlifeError
from ...kb.mix.conditions import at_28_days
from ...kb.paths import SEEDS, PathLike
from ...kb.reading import MappingLike, Reading, TableLike, checked
from ..assessment import Assessment, assess
from ..lab.micp import micp_evidence
from ..predict import default_models
from ..predictions import Predictions
from ..predictor.answers import NextTest
from ..predictor.model import Model
from .batches import gather_batches
from .production import Run, runs_of
from .table import screening_table
from .what_if import what_if

if TYPE_CHECKING:
    from ..life import Project
    from ..verdicts.judging import Verdicts
    from .recommendation import Recommendation

#: Six made-up mixes.
EXAMPLE = SEEDS / "examples" / "mixes.csv"
_SHOWN = ["mix", "w_b", "dnssm", "dnssm_low", "dnssm_high", "class", "basis"]


@dataclass(repr=False)
class Screening:
    """What `screen` found. `mixes` is all of it as one table.

    Attributes
    ----------
    assessment : Assessment
        Each mix's results and predictions, as data.
    verdicts : Verdicts or None
        The verdicts, as data, if a requirement was given.
    models : dict
        The predictor of each property.
    """

    assessment: Assessment
    verdicts: Verdicts | None
    models: dict[str, Model]
    reading: Reading
    application: str | None = None
    db: PathLike | None = None

    def __repr__(self) -> str:
        table = self._summary().to_string(max_rows=60)
        return f"{self.recommendation}\n\n{table}" if self.verdicts else table

    def _repr_html_(self) -> str:
        from html import escape

        table = self._summary().to_html(max_rows=60)
        return f"<p>{escape(str(self.recommendation))}</p>{table}" if self.verdicts else table

    def _summary(self) -> pd.DataFrame:
        judged = ["verdict", "rank", "reason"] if self.verdicts else []
        shown = self.mixes[_SHOWN + judged].assign(mix=self.assessment.names).round(2)
        return shown.astype(object).where(shown.notna(), "–")

    @cached_property
    def mixes(self) -> pd.DataFrame:
        """A row for each mix, in the order of the input, with the index of its first row there.

        ``dnssm``, ``class``, ``class_chance`` and ``strength`` are at 28 days, and
        ``carbonation_depth`` after ten sheltered years; ``_low`` and ``_high`` bound 90 %.
        ``basis`` says whether the Dnssm is measured or what it rests on, and ``reasons`` why its
        range is wider. With a requirement, ``verdict``, ``reason``, ``next_test``, the service
        life, the embodied carbon and ``rank`` follow.

        ``requirement`` says what the mix was judged on, with every setting that the project
        changes. A mix outside the data has no ``class``. A life of over 500 years is written as
        500, with ">" in a column such as ``life_high_qualifier``. ``beta_qualifier`` does the same
        for a β beyond ±6. ``cost_per_m3`` and ``life_cycle_cost`` are in the ``cost_currency``, and
        ``cost_note`` says why a cost is missing or what it leaves out. A resistivity has its
        ``resistivity_kind`` and its ``resistivity_class``.

        A mix with ten or more results has ``dnssm_characteristic``, ``dnssm_production_mean``,
        ``dnssm_production_sd``, ``dnssm_share_over_limit`` (from 0 to 1), ``dnssm_drift`` (rising,
        falling or none) and ``dnssm_drift_since``. ``dnssm_production_results`` counts the results
        once there are four. ``strength``, ``charge_passed`` and ``resistivity`` have the same
        columns, with ``_share_under_limit`` where the limit is a least value.
        """
        table, index = screening_table(self.assessment, self.verdicts), self.reading.index
        return table if index is None else table.set_axis(index[self.reading.first_rows])

    @property
    def results(self) -> pd.DataFrame:
        """Every result in the input, with the ``number`` of its mix: its position in `mixes`."""
        return self.assessment.results

    @property
    def project(self) -> Project | None:
        """The requirement, if one was given."""
        return self.verdicts.project if self.verdicts else None

    @cached_property
    def recommendation(self) -> Recommendation | None:
        """Which mix to use or to test, if a requirement was given.

        It has an ``action`` and a ``mix``, and ``str()`` gives it in words. The action is that of
        the first of these cases that applies:

        - If a mix meets, the action is "use". The cheapest such mix is chosen. If one of them has
          no price, the lowest in carbon is chosen, or else the best ranked. The text also names a
          promising mix that would beat it, and a mix that meets and costs less over its life.
        - If a mix is promising, it is "test". The mix is chosen in the same way, and the text gives
          the result that would do.
        - If no cover is given, it is "set cover", for the mix that needs the least.
        - If only the limits could be checked, it is "describe site".
        - If a mix lacks only cover, it is "raise cover". If its verdict is still open, it is
          "test".
        - If every mix fails for another reason, it is "revise".

        The mixes may differ in their bars, or in an inhibitor that their price leaves out. The
        cheapest is then the one whose square metre costs least to build. If that cost cannot be
        worked out, the plainest bars (black, then epoxy, then stainless) and the least inhibitor
        are preferred. Such a mix is called the cheapest only if its concrete is no dearer either.
        Of two mixes that cost the same, the one with less carbon is chosen and the other is named.
        """
        if not self.verdicts:
            return None
        from .recommendation import recommend

        suppliers = texts(self.assessment.mixes, "supplier")
        return recommend(self.verdicts, self.assessment.names, suppliers)

    @cached_property
    def runs(self) -> list[Run]:
        """Each test of which a mix has many results, with its limit."""
        return runs_of(self.assessment, self.project)

    @cached_property
    def micp(self) -> pd.DataFrame:
        """The MICP results on record, with the class before and after."""
        return micp_evidence(self.db)

    @cached_property
    def what_if(self) -> pd.DataFrame | None:
        """The classes that each mix could reach with the treatment asked for, if any.

        They run from the worst result on record for the same test and application to the best, and
        always include no effect. If a result shows a rise, the report adds a column "Worst case".
        """
        return what_if(self.assessment, self.micp, self.application) if self.application else None

    @cached_property
    def next_test(self) -> NextTest | None:
        """The mix whose Dnssm test would most narrow the other ranges of its source."""
        mixes = self.assessment.mixes
        return self.models["dnssm"].next_test(mixes, self.reading.results_of("dnssm"))

    @cached_property
    def at_other_ages(self) -> tuple[pd.DataFrame, Predictions]:
        """The input rows that have no result and ask for another age, and their Dnssm."""
        rows = self.reading.rows
        rows = rows[~at_28_days(floats(rows, "age_days")) & ~rows.index.isin(self.results["row"])]
        if rows.empty:
            return rows, Predictions.blank(0)
        return rows, self.models["dnssm"].predictions(rows, self.reading.results_of("dnssm"))

    @property
    def other_ages(self) -> pd.DataFrame:
        """`at_other_ages` as a table."""
        rows, predicted = self.at_other_ages
        columns = ["mix", "age_days", "value", "low", "high", "outside", "reasons"]
        return predicted.to_frame(rows)[columns]

    def nearest(self, k: int = 2, limit: int | None = None) -> pd.DataFrame:
        """Return the `k` most similar Dnssm records for each of the first `limit` mixes."""
        return self.models["dnssm"].nearest(self.assessment.mixes.iloc[:limit], k)


def screen(
    mixes: TableLike,
    *,
    project: Project | PathLike | None = None,
    micp: str | None = None,
    mapping: MappingLike | None = None,
    db: PathLike | None = None,
    **requirement: Any,
) -> Screening:
    """Screen mixes against the literature. Nothing is stored.

    Parameters
    ----------
    mixes : path, DataFrame, dict, list of dicts, typed mix or Reading
        A measured value outranks the model for its own mix, and calibrates the other mixes of
        the same ``source``.
    project : Project or path, optional
        A requirement, or its project file, for verdicts and a ranking.
    micp : {"surface", "mixed-in"}, optional
        Adds `Screening.what_if`. It never changes a class or a verdict.
    mapping : path or dict, optional
        What the table does not say, such as ``{"columns": {"FA": "fly_ash"}}``.
    db : path, optional
        The database whose records the models are fitted to.
    **requirement
        `Project`'s own arguments and settings, such as ``exposure="XS3"`` or ``cover_mm=75``.
        They override `project`.

    Examples
    --------
    >>> screen({"w_b": 0.4, "slag_pct": 50}, resistance_class="high").mixes  # doctest: +SKIP
    """
    reading = checked(mixes, mapping=mapping)
    if reading.rows.empty:
        raise MixlifeError("There is no mix to screen.")
    reading, namesakes = gather_batches(reading)
    models = default_models(["dnssm", "strength", "carbonation_depth"], db)
    assessment, verdicts = assess(reading, models), None
    if project or any(value is not None for value in requirement.values()):
        from ..life import Project  # these load SciPy
        from ..verdicts.judging import doubts_of_batches, judge

        required, doubts = Project.read(project, **requirement), {}
        if namesakes:
            wholes = judge(assess(namesakes.whole, models), required)
            doubts = doubts_of_batches(assessment, namesakes.of_mix, wholes)
        verdicts = judge(assessment, required, doubts)
    return Screening(assessment, verdicts, models, reading, micp, db)
