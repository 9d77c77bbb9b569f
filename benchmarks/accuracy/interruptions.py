"""An `add` that is killed, that runs beside another, or whose file cannot grow.

Each trial adds 20,000 measurements. How the kills divide between all and none varies from run to
run.

| Trial | All stored | None stored | Broken |
|---|---|---|---|
| Killed at any moment | 3 | 22 | 0 |
| Killed after its first write | 11 | 14 | 0 |
| Two at once | 1 | 0 | 0 |
| No room to grow | 0 | 1 | 0 |
"""

import random
import resource
import shutil
import subprocess
import time
from collections import Counter

from mixlife import kb

from ..common import MIXLIFE, print_markdown, scratch
from ..speed.adding import made_up

SIZE, KILLS = 20_000, 50


def start(file, db, **options):
    command = [MIXLIFE, "add", file, "--db", db]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options)


def outcome(db, expected=SIZE):
    sound = kb.sql("PRAGMA integrity_check", db=db).iloc[0, 0] == "ok"
    sound &= kb.sql("PRAGMA foreign_key_check", db=db).empty
    counts = tuple(
        kb.sql(f"SELECT count(*) FROM {table} WHERE batch > 0", db=db).iloc[0, 0]
        for table in ("measurement", "mix")
    )
    return (
        {(0, 0): "none", (expected, expected // 4): "all"}.get(counts, "BROKEN")
        if sound
        else "BROKEN"
    )


def writing(child, journal):
    """Wait for the first write, which SQLite shows by making its journal."""
    while not journal.exists() and child.poll() is None:
        time.sleep(0.001)
    return time.perf_counter()


def main():
    rng, counts = random.Random(0), {}
    with scratch() as folder:
        fresh, db = folder / "mixlife.sqlite", folder / "trial.sqlite"
        files, journal = [folder / "a.csv", folder / "b.csv"], folder / "trial.sqlite-journal"
        for seed, file in enumerate(files):
            made_up(SIZE, seed=seed).to_csv(file, index=False)
        kb.sources()

        shutil.copy(fresh, db)
        began, child = time.perf_counter(), start(files[0], db)
        first_write = writing(child, journal)
        child.communicate()
        whole, tail = time.perf_counter() - began, time.perf_counter() - first_write
        for turn in range(KILLS):
            journal.unlink(missing_ok=True)
            shutil.copy(fresh, db)
            child = start(files[0], db)
            if turn % 2:
                writing(child, journal)
            time.sleep(rng.uniform(0, tail if turn % 2 else whole))
            child.kill()
            child.communicate()
            name = "Killed after its first write" if turn % 2 else "Killed at any moment"
            counts.setdefault(name, Counter())[outcome(db)] += 1

        shutil.copy(fresh, db)
        for child in [start(file, db) for file in files]:
            child.communicate()
        counts["Two at once"] = Counter([outcome(db, 2 * SIZE)])

        shutil.copy(fresh, db)
        limit = (db.stat().st_size + 100_000,) * 2
        child = start(
            files[0], db, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
        )
        message = child.communicate()[1].decode().splitlines()[-1].replace(str(db), "DB")
        counts["No room to grow"] = Counter([outcome(db)])
    print_markdown(
        [
            {"Trial": name, "All stored": n["all"], "None stored": n["none"], "Broken": n["BROKEN"]}
            for name, n in counts.items()
        ]
    )
    print(f"With no room to grow: {message}")


if __name__ == "__main__":
    main()
