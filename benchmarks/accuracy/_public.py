"""Adding the public sets from the copies beside the checkout."""

import sys

from mixlife import kb
from mixlife.kb.messages import listening

from ..common import REFERENCE

FILES = {
    "kaist": "kaist-concrete.csv",
    "boxcrete": "boxcrete-strength.csv",
    "phoeuk2023": "phoeuk2023-recycled-strength.csv",
    "en-cube-strength": "en-cube-strength.csv",
    "freeze-thaw": "freeze-thaw-strength.csv",
    "liu2025": "liu2025-carbonation.xls",
    "charge-passed": "charge-passed-workbook.xlsx",
    "cai2020": "cai2020-surface-chloride.csv",
}


def add_public(*names):
    """Add these sets to the default database, or end the script if their files are absent."""
    if not REFERENCE.is_dir():
        print(f"Skipped: this needs the public sets' files in {REFERENCE}.")
        sys.exit()
    with listening(lambda _: None):
        for name in names:
            kb.add_dataset(name, REFERENCE / FILES[name])
