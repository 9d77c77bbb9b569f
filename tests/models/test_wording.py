import re

import numpy as np

from mixlife.kb.paths import PACKAGE
from mixlife.models import wording
from mixlife.models.reasons import Reason, reasons_by_row


def test_every_reason_has_words_and_all_words_a_reason():
    files = [path for path in PACKAGE.glob("models/**/*.py") if path.name != "wording.py"]
    source = "".join(path.read_text("utf-8") for path in files)
    assert set(re.findall(r'Reason\(\s*"(\w+)"', source)) <= set(wording._WORDS)
    assert [code for code in wording._WORDS if f'"{code}"' not in source] == []


def test_rows_get_their_own_reasons_in_order():
    slag, age = Reason("input", label="slag"), Reason("input", label="age")
    sections = {
        "not_given": {slag: np.array([True, True, False]), age: np.array([True, False, False])},
        None: {Reason("one_study"): np.array([False, True, False])},
    }
    assert list(map(wording.joined, reasons_by_row(sections, 3))) == [
        "not given: slag, age",
        "not given: slag; the records are of one study",
        "",
    ]
