"""The app's screening of a small and a large upload, beside the command on the same file.

The app's time is the server's, from the upload to the finished page, with every tab drawn.
In a browser only the open tab is drawn again.
"""

import itertools

import numpy as np
import pandas as pd
from streamlit.testing.v1 import AppTest

from mixlife.cli.app.server import SCRIPT

from ..common import MIXLIFE, print_markdown, process_cost, scratch, side_by_side

uploads = itertools.count()


def made_up(count):
    random = np.random.default_rng(count)
    return pd.DataFrame(
        {
            "mix": [f"M{number}" for number in range(count)],
            "w_b": random.uniform(0.3, 0.6, count).round(3),
            "binder_kg_m3": random.integers(320, 480, count),
            "fly_ash_pct": random.integers(0, 30, count),
            "slag_pct": random.integers(0, 50, count),
        }
    )


def timed(app, file):
    def upload():  # under a new name, so that nothing is remembered
        content = (f"{next(uploads)}.csv", file.read_bytes(), "text/csv")
        app.file_uploader("screen-files").set_value([content]).run()
        assert (
            not app.exception
            and app.session_state["screen-report"].inputs[0][0].title == content[0]
        )

    contenders = {
        "App": upload,
        "Of which redrawing": app.run,
        "Command": lambda: process_cost(MIXLIFE, "screen", file),
    }
    seconds = side_by_side(contenders, repeats=3)
    return {f"{name}, s": took for name, took in seconds.items()} | {
        "Command / app": seconds["Command"] / seconds["App"]
    }


with scratch() as folder:
    app = AppTest.from_file(SCRIPT, default_timeout=300).run()
    app.button_group("screen").set_value("File").run()
    rows = []
    for count in (6, 10_000):
        made_up(count).to_csv(folder / "mixes.csv", index=False)
        rows.append({"Mixes": f"{count:,}", **timed(app, folder / "mixes.csv")})
print_markdown(rows)
