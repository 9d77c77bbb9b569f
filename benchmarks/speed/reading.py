"""`read_table`, which also checks and converts every cell, beside pandas' plain readers."""

import zipfile
from contextlib import suppress
from functools import partial

import pandas as pd

from mixlife.kb import MixlifeError
from mixlife.kb.reading import read_table

from ..common import print_markdown, scratch, side_by_side
from .adding import made_up


def refuse(path):
    with suppress(MixlifeError):
        read_table(path)
        raise AssertionError(f"{path} was not refused")


def main():
    rows = []
    with scratch() as folder:
        for suffix, results in (("csv", 24), ("csv", 100_000), ("xlsx", 24), ("xlsx", 20_000)):
            path, frame = folder / f"made-up.{suffix}", made_up(results, seed=5)
            (frame.to_csv if suffix == "csv" else frame.to_excel)(path, index=False)
            plain = pd.read_csv if suffix == "csv" else pd.read_excel
            times = side_by_side(
                {"ours": partial(read_table, path), "pandas": partial(plain, path)}
            )
            rows.append(
                {
                    "File": suffix,
                    "Results": results,
                    "read_table, s": times["ours"],
                    "pandas, s": times["pandas"],
                    "Ratio": times["ours"] / times["pandas"],
                }
            )
        print_markdown(rows)

        with (folder / "large.csv").open("wb") as file:
            file.truncate(200_000_000)
        with (
            zipfile.ZipFile(folder / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive,
            archive.open("xl/workbook.xml", "w") as part,
        ):
            for _ in range(400):
                part.write(b" " * 1_000_000)
        times = side_by_side({n: partial(refuse, folder / n) for n in ("large.csv", "bomb.xlsx")})
        print_markdown([{"File": name, "Refused in, s": time} for name, time in times.items()])


if __name__ == "__main__":
    main()
