# ruff: noqa: E501
"""Every command and its Python function, on a small and a large input, with peak memory.

Small: the bundled records, and files of 6 made-up rows. Large: ten times the records for the
commands that read them all, and otherwise files of 10,000 rows or a longer simulation. `explain`
gets 200 mixes, which is its limit. `SIZES` has the years, days and runs.

A command is one whole process, with the default models fitted and the simulator compiled. Its CPU
time includes its workers, and its memory is that of the largest process. The call is timed by the
clock, with the libraries already imported.

Name commands to time those alone: python -m benchmarks.speed.commands screen add
"""

import random
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir
from datetime import date, timedelta
from math import erfc, sin

from ..common import MIXLIFE, REFERENCE, print_markdown, process_cost, scratch

PIER = "--exposure XS3 --cover 75 --life {years} --temperature 10 --surface-chloride 3"
PROJECT = 'life.Project("XS3", 75, {years}, 10, 3)'
SIZES = {
    "small": {"rows": 6, "years": 50, "days": 90, "runs": 20, "set": "freeze-thaw-strength.csv"},
    "large": {
        "rows": 10_000,
        "years": 200,
        "days": 730,
        "runs": 60,
        "set": "liu2025-carbonation.xls",
    },
}
# fmt: off
#: Name: whether "large" means more records, the command's arguments, and the Python call.
CASES = {
    "screen": (False, "screen mixes.csv", 'screening.screen("mixes.csv")'),
    "screen, verdicts": (False, f"screen mixes.csv {PIER}", f'screening.screen("mixes.csv", project={PROJECT})'),
    "screen --html": (False, f"screen mixes.csv {PIER} --html out.html", f'html.html_report(screening.screen("mixes.csv", project={PROJECT}), "")'),
    "screen, submittals": (False, f"screen submittals.csv {PIER}", f'screening.screen("submittals.csv", project={PROJECT}).mixes'),
    "screen, no cover": (False, "screen submittals.csv --exposure XS3,XC4 --life {years} --temperature 10 --surface-chloride 3", 'screening.screen("submittals.csv", project=life.Project("XS3,XC4", None, {years}, 10, 3)).mixes'),
    "screen --details": (False, f"screen submittals.csv {PIER} --details --micp surface", f'screening.screen("submittals.csv", project={PROJECT}, micp="surface").what_if'),
    "screen, production": (False, "screen production.csv --max-dnssm 9", 'screening.screen("production.csv", max_dnssm=9).runs'),
    "predict": (False, "predict dnssm mixes.csv --format csv", 'predict.predict("dnssm", "mixes.csv")'),
    "predict, own results": (False, "predict dnssm submittals.csv --format csv", 'predict.predict("dnssm", "submittals.csv")'),
    "predict --model": (False, "predict dnssm mixes.csv --model mine --format csv", 'predict.predict("dnssm", "mixes.csv", model="mine")'),
    "life chloride": (False, f"life chloride --dnssm 7 --binder fly-ash {PIER}", f'life.chloride_life({PROJECT}, 7, "fly-ash")'),
    "life carbonation": (False, "life carbonation --rate 2.6 --cover 35 --life {years}", "life.carbonation_life(life.Project(cover_mm=35, life_years={years}), rate=2.6)"),
    "life remaining": (False, "life remaining cores.csv --cover 60 --binder 350", 'life.remaining_life("cores.csv", cover_mm=60, binder_kg_m3=350)'),
    "life remaining, carbonation": (False, "life remaining depths.csv --cover 30", 'life.remaining_life("depths.csv", cover_mm=30)'),
    "life template": (False, "life template", "life.project_template()"),
    "design": (True, f"design {PIER.format(years=50)}", f"design.design({PROJECT.format(years=50)})"),
    "design, a plant": (False, f"design results.csv {PIER.format(years=50)}", f'design.design({PROJECT.format(years=50)}, plant="results.csv")'),
    "query": (True, "query --property dnssm --where w_b<0.45", 'kb.query("dnssm", where="w_b<0.45")'),
    "show": (True, "show rcm-1-2", 'kb.show("rcm-1-2")'),
    "sources": (True, "sources", "kb.sources()"),
    "sql": (True, "sql 'SELECT property, avg(value) FROM records GROUP BY 1'", 'kb.sql("SELECT property, avg(value) FROM records GROUP BY 1")'),
    "cite": (True, "cite --property dnssm", 'kb.cite(kb.query("dnssm"))'),
    "export": (True, "export", "kb.export()"),
    "add": (False, "add results.csv", 'kb.add("results.csv")'),
    "undo": (False, "undo", "kb.undo()"),
    "redo": (False, "redo", "kb.redo()"),
    "undo --purge": (False, "undo --purge", "kb.purge()"),
    "undo --list": (False, "undo --list", "kb.history()"),
    "correct": (True, "correct rcm-1-2 value=7.6 --reason x", 'kb.correct("rcm-1-2", dict(value=7.6), "x")'),
    "exclude": (True, "exclude rcm-1-2 --reason x", 'kb.exclude("rcm-1-2", "x")'),
    "datasets list": (False, "datasets list", "kb.list_datasets()"),
    "datasets add": (False, "datasets add {name} --file {file}", 'kb.add_dataset("{name}", "{file}")'),
    "table": (True, "table dnssm --impute knn", 'kb.training_table("dnssm", impute="knn")'),
    "train": (True, "train dnssm --model forest --name new", 'saved.train("dnssm", "forest", name="new")'),
    "models": (True, "models", "saved.list_models()"),
    "evaluate": (True, "evaluate dnssm", 'evaluation.evaluate("dnssm")'),
    "explain": (True, "explain dnssm", 'research.explain("dnssm").importance()'),
    "explain, mixes": (False, "explain dnssm few.csv --format csv", 'research.explain("dnssm").shap("few.csv")'),
    "explain, sensitivity": (True, "explain dnssm --show sensitivity", 'research.explain("dnssm").sensitivity()'),
    "explain, correlation": (True, "explain dnssm --show correlation", 'research.explain("dnssm").associations()'),
    "paper": (True, "paper 3 --model kelm-sparrow --budget 20", 'research.paper_preset(3, models=["kelm-sparrow"], budget=20).run()'),
    "lab migration": (False, "lab migration discs.csv", 'lab.migration_test(lab.read_worksheet("discs.csv"))'),
    "lab rcpt": (False, "lab rcpt log.csv --diameter 100", 'lab.charge_test(lab.read_log("log.csv", diameter_mm=100))'),
    "lab profile": (False, "lab profile cores.csv", 'lab.fit_profiles("cores.csv")'),
    "micp": (False, "micp trials.csv", 'lab.compare_trials("trials.csv")'),
    "micp, on record": (True, "micp", "lab.micp_summary()"),
    "simulate hydration": (False, "simulate hydration --example MK --days {days}", 'physics.hydrate(physics.EXAMPLES["MK"], [{days}])'),
    "simulate ingress": (False, "simulate ingress --example MK --days {days}", 'physics.ingress(physics.EXAMPLES["MK"], {days})'),
    "simulate ingress, calibrated": (False, "simulate ingress --example MK --days {days} --bulk-diffusion 2", 'physics.calibrate_to_coefficient(physics.EXAMPLES["MK"], 2)'),
    "simulate uncertainty": (False, "simulate uncertainty --example MK --runs {runs} --runs-file ../work/runs.jsonl", 'physics.uncertainty(physics.EXAMPLES["MK"], runs={runs}, file=os.environ["MIXLIFE_DB"] + ".jsonl")'),
}
# fmt: on
# The call is timed after one on the small input, so that imports are not counted.
CALLER = """
import os, shutil, sys, time
from mixlife import kb
from mixlife.cli.reports import html
from mixlife.models import design, evaluation, lab, life, physics, predict, research, saved, screening
os.environ["MIXLIFE_DB"] = os.path.abspath("../warm/mixlife.sqlite")
here = os.getcwd()
os.chdir("../small")
eval(sys.argv[1])
os.chdir(here)
os.environ["MIXLIFE_DB"] = os.path.abspath("../work/mixlife.sqlite")
start = time.perf_counter()
eval(sys.argv[2])
print(time.perf_counter() - start)
"""


def write_inputs(folder, rows):
    """Write made-up files of each kind."""
    rng = random.Random(rows)
    mixes = [
        f"M{n},CEM I 42.5N,{rng.uniform(0.3, 0.6):.3f},{rng.randrange(320, 480)},"
        f"{rng.randrange(35)},{rng.randrange(45)}"
        for n in range(rows)
    ]
    head = "mix,cement_type,w_b,binder_kg_m3,fly_ash_pct,slag_pct"
    depths = [",".join(f"{rng.uniform(15, 25):.1f}" for _ in range(7)) for _ in range(rows)]
    bars, cements = ("black", "epoxy", "stainless"), ("CEM I 42.5N", "CEM II/A-LL 42.5R")
    files = {
        "few": [head, *mixes[:200]],
        "submittals": [
            f"{head},source,bar,inhibitor,inhibitor_l_m3,cost_per_m3,age_days,dnssm,strength",
            *(
                f"{mix.replace(cements[0], rng.choice(cements))},Supplier {n % 20},{rng.choice(bars)},"
                f"calcium nitrite,{rng.randrange(31)},{rng.randrange(90, 160)},{rng.choice([28, 56, 91])},"
                + (f"{rng.uniform(2, 20):.1f},{rng.randrange(35, 70)}" if n % 2 else ",")
                for n, mix in enumerate(mixes)
            ),
        ],
        "production": [
            f"Cast date,{head},age_days,dnssm",
            *(
                f"{date(2020, 1, 1) + timedelta(n // 5)},{mixes[n % (1 + rows // 100)]},28,"
                f"{rng.lognormvariate(1.8, 0.15):.2f}"
                for n in range(max(rows, 12))
            ),
        ],
        "cores": [
            "Core,Zone,Age (years),Depth (mm),Chloride (% of concrete)",
            *(
                f"K{n // 6},{('splash', 'tidal')[n // 6 % 2]},30,{5 + n % 6 * 10},"
                f"{rng.uniform(0.4, 0.5) * erfc((0.5 + n % 6) / (3 + sin(n // 6))):.4f}"
                for n in range(max(rows, 36) // 6 * 6)
            ),
        ],
        "depths": [
            "Core,Age (years),Carbonation depth (mm)",
            *(f"K{n},30,{rng.uniform(8, 22):.1f}" for n in range(rows)),
        ],
        "mixes": [head, *mixes],
        "results": [f"{head},age_days,dnssm", *(f"{m},28,{rng.uniform(2, 20):.2f}" for m in mixes)],
        "discs": [
            "Specimen,Mix,L [mm],U [V],t [h],T [°C],x1,x2,x3,x4,x5,x6,x7",
            *(f"D{n},M{n // 3},50,30,24,22,{text}" for n, text in enumerate(depths)),
        ],
        "log": [
            "Time [min],Ch1 [mA],Ch2 [mA]",
            *(f"{360 * n / (rows - 1)},{rng.uniform(90, 99):.1f},80" for n in range(rows)),
        ],
        "trials": [
            "Trial,Group,Age (d),charge_passed",
            *(
                f"T{n // 6},{'MICP' if n % 2 else 'control'},28,{rng.randrange(2000, 4000)}"
                for n in range(rows)
            ),
        ],
    }
    folder.mkdir()
    for name, lines in files.items():
        (folder / f"{name}.csv").write_text("\n".join(lines), encoding="utf-8")


def measure(folder, name, size):
    more_records, arguments, call = CASES[name]
    values = {
        key: entry | {"file": REFERENCE / entry["set"], "name": entry["set"].split(".")[0]}
        for key, entry in SIZES.items()
    }
    base = folder / ("tenfold" if more_records and size == "large" else "bundled")

    def reset(copy, origin, inputs):
        shutil.rmtree(folder / copy, ignore_errors=True)
        shutil.copytree(origin, folder / copy)
        db = ["--db", folder / copy / "mixlife.sqlite"]
        if name.startswith(("undo", "redo")):
            process_cost(MIXLIFE, "add", folder / inputs / "results.csv", *db)
        if name in ("redo", "undo --purge"):
            process_cost(MIXLIFE, "undo", *db)
        return db

    with chdir(folder / size):
        words = shlex.split(arguments.format(**values[size]))
        cost = process_cost(MIXLIFE, *reset("work", base, size), *words)
        reset("work", base, size)
        reset("warm", folder / "bundled", "small")
        calls = [call.format(**values[key]) for key in ("small", size)]
        done = subprocess.run(
            [sys.executable, "-c", CALLER, *calls], capture_output=True, text=True
        )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return {
        f"{size}: s": cost.seconds,
        f"{size}: CPU s": cost.cpu_seconds,
        f"{size}: MB": round(cost.peak_mb),
        f"{size}: call, s": float(done.stdout),
    }


def main(wanted):
    with scratch() as folder:
        for size, entry in SIZES.items():
            write_inputs(folder / size, entry["rows"])
        for copy in ("bundled", "tenfold"):
            db = folder / copy / "mixlife.sqlite"
            if copy == "tenfold":
                subprocess.run([sys.executable, "-m", "benchmarks.speed.growth", db], check=True)
            process_cost(MIXLIFE, "screen", "--example", "--db", db)
            process_cost(
                MIXLIFE, "train", "dnssm", "--model", "ridge", "--name", "mine", "--db", db
            )
        process_cost(MIXLIFE, "simulate", "ingress", "--example", "MK", "--days", "1")  # compiles
        names = [name for name in CASES if not wanted or name.split()[0].strip(",") in wanted]
        if not REFERENCE.is_dir():
            names = [name for name in names if name != "datasets add"]
        rows = []
        for name in names:
            rows.append(
                {"Command": name} | measure(folder, name, "small") | measure(folder, name, "large")
            )
            print(*rows[-1].values(), file=sys.stderr)
    print_markdown(rows)


if __name__ == "__main__":
    main(sys.argv[1:])
