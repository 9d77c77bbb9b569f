"""What one check says about one mix, and what all of them decide."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from ...kb.vocabulary import MIX_QUANTITIES
from ..reasons import Reason

REVISE, MIGRATION_TEST = Reason("revise"), Reason("migration_test")
#: These ask for a migration test at 28 days, and for more.
_FULLER_TESTS = ("migration_test_limit", "migration_new_batch", "ageing_test")


class Verdict(IntEnum):
    """From best to worst. A mix gets the worst that any check gives it."""

    MEETS = 0
    PROMISING = 1
    CANNOT_TELL = 2
    FAILS = 3

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


class Finding(NamedTuple):
    """One check's verdict on one mix. `unconfirmed` names the recalled figures behind it."""

    verdict: Verdict
    reason: Reason | None = None
    next_test: Reason | None = None
    notes: tuple[Reason, ...] = ()
    unconfirmed: tuple[str, ...] = ()


class Decision(NamedTuple):
    """A mix's verdict, with the reasons and next tests of the checks that give it."""

    verdict: Verdict
    reasons: tuple[Reason, ...]
    next_tests: tuple[Reason, ...]
    notes: tuple[Reason, ...]
    unconfirmed: tuple[str, ...]


NO_W_B = Finding(
    Verdict.CANNOT_TELL, Reason("no_prediction_without_w_b"), Reason("ask_for", missing=("w/b",))
)


def decide(findings: Sequence[Finding]) -> Decision:
    """Return the worst verdict of a mix's checks."""
    verdict = max(finding.verdict for finding in findings)
    deciding = [finding for finding in findings if finding.verdict == verdict]
    reasons = [finding.reason for finding in deciding if finding.reason]
    tests = [finding.next_test for finding in deciding if finding.next_test]
    notes = [note for finding in findings for note in finding.notes]
    if verdict == Verdict.FAILS:  # one is enough, and no test or cover would mend the others
        notes += [Reason("also", reason=reason) for reason in reasons[1:]]
        reasons, tests = reasons[:1], [REVISE] if len(deciding) > 1 else tests
    if len(tests) > 1:
        tests = [test for test in dict.fromkeys(tests) if not _asked_already(test, tests)]
    if len(reasons) > 1:
        reasons = list(dict.fromkeys(reasons))
    # A pass rests on every check, anything else on the checks that decide.
    behind = findings if verdict <= Verdict.PROMISING else deciding
    unconfirmed = dict.fromkeys(name for finding in behind for name in finding.unconfirmed)
    reasons = reasons or [Reason("strength_suffices")]
    return Decision(
        verdict, tuple(reasons), tuple(tests), tuple(dict.fromkeys(notes)), tuple(unconfirmed)
    )


def _asked_already(test: Reason, tests: list[Reason]) -> bool:
    if test.code == "ask_for":
        missing = set(test.figures["missing"])
        return any(missing < set(other.figures.get("missing", ())) for other in tests)
    return test.code == MIGRATION_TEST.code and any(other.code in _FULLER_TESTS for other in tests)


def material_name(material: str) -> str:
    """Return a material in the words that suppliers use."""
    if material == "metakaolin":
        return "calcined clay"
    return MIX_QUANTITIES[f"{material}_kg_m3"].label
