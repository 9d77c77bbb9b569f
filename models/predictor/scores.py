"""What a model rests on, and the score that it earned on records it had not seen."""

from dataclasses import dataclass
from typing import Any

from ...kb.messages import for_terminal
from ...kb.paths import constants, package_digest


@dataclass(frozen=True)
class Summary:
    """The records behind a model, and its held-out score.

    Attributes
    ----------
    property : str
    records, studies : int
    data_hash : str
        Identifies the training records and the priors.
    score : dict or None
        ``split``, ``rmse``, ``rmse_ln``, ``r2``, ``median_error_pct`` and ``coverage`` from the
        accuracy benchmark. None unless exactly these records and this code earned them.
    """

    property: str
    records: int
    studies: int
    data_hash: str
    score: dict[str, Any] | None

    def describe(self) -> str:
        """Return a few sentences for the foot of a report."""
        earned = constants("scores").get(self.property, {})
        studies = "one study" if self.studies == 1 else f"{self.studies:,} studies"
        text = f"Fitted on {self.records:,} records from {studies}"
        if self.score is None:
            advice = f"a held-out score, run: mixlife evaluate {self.property}"
            if not earned:
                return f"{text}." + for_terminal(f" For {advice}")
            changed = "The records differ from those that were scored"
            if earned["data_hash"] == self.data_hash:
                changed = "The predictor differs from the one that was scored"
            return f"{text}. {changed}" + for_terminal(f"; for {advice}", ".")
        by_study = self.score["split"] == "study"
        unseen = "studies" if by_study else "mixes of the same studies"
        return (
            f"{text}, {earned['records']}. On unseen {unseen} the "
            f"median error is {self.score['median_error_pct']:.0f} %, and the 90 % range holds "
            f"{100 * self.score['coverage']:.0f} % of results."
            f"{'' if by_study else ' Expect larger errors in another laboratory.'}"
        )


def code_digest() -> str:
    """Identify the predictor's code. The data hash covers the inputs that it is given."""
    return package_digest("models/predictor/*.py")


def summarise(property_name: str, records: int, studies: int, data_hash: str) -> Summary:
    """Attach the benchmark's score, if it belongs to these records and this code."""
    earned = dict(constants("scores").get(property_name, {}))
    scored = earned.pop("data_hash", None), earned.pop("code_digest", None)
    earned.pop("records", None)
    current = scored == (data_hash, code_digest())
    return Summary(property_name, records, studies, data_hash, earned if current else None)
