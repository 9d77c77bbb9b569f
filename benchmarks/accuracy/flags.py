"""The flags set on arrival, against checks of two public data sets that a language model labelled.

The labels were made apart from mixlife's rules, with other limits. The √t rule and the mass limits
were adjusted on these data sets, so this is a cross-check and not a held-out score. Rows that the
reader refuses, and rows with no result, are not counted.

| Data set | Label | Flag | Both | Label only | Flag only | Neither |
|---|---|---|---|---|---|---|
| liu2025 | binder missing | w/b conflict | 726 | 2 | 0 | 1362 |
| liu2025 | exact √t | calculated | 382 | 0 | 290 | 1418 |
| liu2025 | repeat | duplicate | 12 | 3 | 62 | 2013 |
| liu2025 | fails any check | any | 961 | 366 | 107 | 656 |
| charge-passed | mass | mass balance | 58 | 230 | 0 | 1370 |
| charge-passed | ratio | w/b conflict | 93 | 14 | 0 | 1551 |
| charge-passed | fails any check | any | 182 | 626 | 0 | 850 |

- The extra √t flags all lie in the four sources that have labelled ones. Nearly all the extra
  duplicates are one programme's results under two paper numbers.
- The labels are stricter on mass. They want about 2,150 to 2,600 kg/m³, and fail mixes whose
  aggregate is not given, which mixlife keeps.
- The labels also fail rows for reasons that mixlife does not flag, such as different results for
  the same inputs, which may be replicates.
"""

import sys

import pandas as pd

from mixlife import kb
from mixlife.kb.messages import listening

from ..common import REFERENCE, print_markdown, scratch


def arrived(name, file):
    """Return each stored row's flags, by its row in the sheet."""
    with listening(lambda _: None):
        records = kb.add_dataset(name, REFERENCE / file).records
    return records.set_index(records["place"].str.extract(r"row (\d+)")[0].astype(int))["flags"]


def compared(data_set, label, labelled, flags, kind):
    ours, theirs = flags.str.contains(kind), labelled[flags.index]
    return {
        "Data set": data_set,
        "Label": label,
        "Flag": "any" if kind == ":" else kind,
        "Both": (ours & theirs).sum(),
        "Label only": (~ours & theirs).sum(),
        "Flag only": (ours & ~theirs).sum(),
        "Neither": (~ours & ~theirs).sum(),
    }


def main():
    if not REFERENCE.is_dir():
        sys.exit(print("Skipped: the reference data are not beside this checkout."))
    with scratch():
        depths = arrived("liu2025", "liu2025-carbonation.xls")
        charges = arrived("charge-passed", "charge-passed-workbook.xlsx")
    liu = pd.read_csv(REFERENCE / "liu2025-row-flags.csv")
    liu.index = liu["Number"] + 1
    book = pd.read_csv(REFERENCE / "charge-passed-row-flags.csv", index_col="excel_row")
    print_markdown(
        [
            compared("liu2025", "binder missing", liu["binder_mismatch"], depths, "w/b conflict"),
            compared("liu2025", "exact √t", liu["exact_sqrt_t"], depths, "calculated"),
            compared("liu2025", "repeat", liu["repeat"], depths, "duplicate"),
            compared("liu2025", "fails any check", ~liu["passes"], depths, ":"),
            compared("charge-passed", "mass", ~book["mass_ok"], charges, "mass balance"),
            compared("charge-passed", "ratio", ~book["ratio_ok"], charges, "w/b conflict"),
            compared("charge-passed", "fails any check", ~book["Q_passes"], charges, ":"),
        ]
    )


if __name__ == "__main__":
    main()
