"""What the benchmarks share: scratch databases, side-by-side timing and Markdown tables."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
REFERENCE = ROOT.parent / "shared" / "data" / "reference"
MIXLIFE = str(Path(sys.executable).with_name("mixlife"))


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


@contextmanager
def scratch():
    """Yield an empty folder, whose database is the default one while the block lasts."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MIXLIFE_DB"] = str(Path(folder) / "mixlife.sqlite")
        try:
            yield Path(folder)
        finally:
            os.environ.clear()
            os.environ.update(before)


def process_cost(*command):
    """Run a command as a whole process, with bytecode caching on, as users have it."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(
            list(map(str, command)), env=env, stdout=subprocess.DEVNULL, stderr=errors
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            errors.seek(0)
            raise RuntimeError(f"{command} failed:\n{errors.read().decode()}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def side_by_side(contenders, repeats=5):
    """Time named functions in turn, so that drift hits all alike. Returns median seconds."""
    times = {name: [] for name in contenders}
    for _ in range(repeats):
        for name, function in contenders.items():
            start = time.perf_counter()
            function()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(values) for name, values in times.items()}


def print_markdown(rows):
    """Print a list of dicts, or a DataFrame, as a Markdown table."""
    rows = rows.to_dict("records") if hasattr(rows, "to_dict") else rows
    headers = list(dict.fromkeys(name for row in rows for name in row))

    def text(value):
        if isinstance(value, float):
            return (
                "–" if value != value else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
            )
        return str(value)

    print("| " + " | ".join(headers) + " |\n|" + "---|" * len(headers))
    for row in rows:
        print("| " + " | ".join(text(row.get(name, "")) for name in headers) + " |")
    print(flush=True)
