"""Reproduce the figures in the docs.

python -m benchmarks accuracy           every accuracy figure
python -m benchmarks speed              every speed figure; leave the machine idle
python -m benchmarks accuracy dnssm     one script
"""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent

if len(sys.argv) < 2 or sys.argv[1] not in ("accuracy", "speed"):
    sys.exit(__doc__)
kind, *names = sys.argv[1:]
failed = []
for name in names or sorted(path.stem for path in (HERE / kind).glob("[!_]*.py")):
    print(f"\n## {kind}: {name}\n", flush=True)
    if subprocess.call([sys.executable, "-m", f"benchmarks.{kind}.{name}"], cwd=HERE.parent):
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
