"""Many simulations at once: on this machine's cores or a Dask cluster, saved as they finish.

The file of runs is JSON, one object a line: a header with the format's version, then each run
under a key that stands for all of its inputs.
"""

import hashlib
import json
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from ...kb.messages import MixlifeError, notify, require_extra, track
from ...kb.outputs import append, make_folder, write_output
from ...kb.paths import PathLike, cache_folder
from .exposure import ingress
from .specimens import Specimen

Run = dict[str, Any]

#: What each run keeps of the cured paste, and of its profile.
PASTE = ("clinker_reacted", "metakaolin_reacted", "porosity", "portlandite_g", "csh_g", "afm_g")
PROFILE = (*(f"{k}_chloride_pct" for k in ("free", "physical", "chemical", "total")), "porosity")
_HEADER = {"format": "mixlife runs", "version": 1}


@dataclass(frozen=True)
class RunPlan:
    """Runs of one exposure, on variations of one specimen. `uncertainty` describes the fields."""

    specimen: Specimen
    days: float
    nacl_g_l: float
    resolution: float
    critical_pct: Sequence[float]
    jobs: int = -1
    scheduler: str | None = None
    file: PathLike | None = None

    def run(self, inputs: pd.DataFrame) -> tuple[list[float], list[Run]]:
        """Simulate each row of changes to the specimen, unless the file already holds it.

        Returns the depths, in mm, at which the profiles are kept, and a run for each row: its
        ``depths`` at the critical contents, its ``paste`` and its ``profile``.
        """
        rows = inputs.to_dict("records")
        specimens = [self.specimen.replace(**row) for row in rows]
        # This run compiles the code before the workers need it. Its result is part of every key,
        # so that runs from a version of the model that gave other numbers are never reused.
        central = ingress(self.specimen, self.days, self.nacl_g_l, resolution=self.resolution)
        grid = central.profile(points=80)["depth_mm"].tolist()
        central_depths = [f"{depth:.6g}" for depth in central.depths(self.critical_pct)["depth_mm"]]
        exposure = [self.days, self.nacl_g_l, self.resolution, *self.critical_pct]
        study = _digest(asdict(self.specimen.replace(name="")), exposure, grid, central_depths)
        keys = [_digest(study, {name: f"{v:.12g}" for name, v in row.items()}) for row in rows]

        path = self._started(study)
        done = _load(path) if path else {}
        waiting = {key: s for key, s in zip(keys, specimens, strict=True) if key not in done}
        if reused := sum(key in done for key in keys):
            notify(f"{reused:,} of {len(keys):,} runs were already in {path}.")
        if waiting:
            tasks = [partial(_simulate, self, grid, *run, list(inputs)) for run in waiting.items()]
            if self.scheduler:
                finished = _on_cluster(self.scheduler, tasks)
            else:
                parallel = Parallel(self.jobs, return_as="generator_unordered")
                finished = parallel(delayed(task)() for task in tasks)
            for run in track(finished, f"Simulating {len(waiting):,} runs", len(waiting)):
                if path:
                    # The line break comes first, to end any line that an interruption cut short.
                    append(path, "\n" + json.dumps(run))
                done[run["key"]] = run
        return grid, [done[key] for key in keys]

    def _started(self, study: str) -> Path | None:
        """Return the file of runs, begun if it is new. None if the cache cannot hold one."""
        path = Path(self.file or cache_folder() / "runs" / f"{study}.jsonl")
        if path.exists() and not path.is_file():
            raise MixlifeError(f"Runs are read back, so {path} cannot hold them. Name a file.")
        if path.exists() and path.stat().st_size:
            return path  # `_load` refuses it unless it holds runs
        try:
            make_folder(path.parent)
            write_output(path, json.dumps(_HEADER))
        except MixlifeError as error:
            if self.file:
                raise
            notify(f"{error} The runs will not be kept.")
            return None
        return path


def _simulate(
    plan: RunPlan, grid: list[float], key: str, specimen: Specimen, varied: list[str]
) -> Run:
    inputs = {name: getattr(specimen, name) for name in varied}
    try:
        result = ingress(specimen, plan.days, plan.nacl_g_l, resolution=plan.resolution)
    except MixlifeError as error:
        values = ", ".join(f"{name} = {value:.4g}" for name, value in inputs.items())
        raise MixlifeError(f"The run with {values} failed. {error}") from None
    paste = result.paste.summary()
    return {
        "key": key,
        "inputs": inputs,
        "depths": [result.depth(content) for content in plan.critical_pct],
        "paste": {name: paste[name] for name in PASTE},
        "profile": {name: np.round(result.at(grid, name), 4).tolist() for name in PROFILE},
    }


def _digest(*parts: Any) -> str:
    # Read back as floats, so that 90 and 90.0 are one input.
    plain = json.loads(json.dumps(parts, default=float), parse_int=float)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:20]


def _load(path: Path) -> dict[str, Run]:
    """Return the complete runs in a file."""
    with path.open("rb") as lines:
        header = _parsed(lines.readline(1000))
        if header.get("format") != _HEADER["format"]:
            raise MixlifeError(f"{path} is not a file of runs, and was left alone. Name another.")
        if header.get("version") != _HEADER["version"]:
            raise MixlifeError(f"{path} was written by a newer mixlife. Upgrade, or name another.")
        runs = map(_parsed, lines)
        return {r["key"]: r for r in runs if r.keys() >= {"key", "depths", "paste", "profile"}}


def _parsed(line: bytes) -> Run:
    try:
        found = json.loads(line)
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def _on_cluster(scheduler: str, tasks: Sequence[Callable[[], Run]]) -> Iterator[Run]:
    """Yield the runs as a Dask cluster finishes them.

    joblib's Dask back end would quietly do them here if the cluster had only one thread.
    """
    require_extra("cluster", "distributed")
    from distributed import Client, as_completed

    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MixlifeError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise MixlifeError(f"The Dask cluster at {scheduler} has no workers.") from None
        for future in as_completed(client.map(operator.call, tasks, pure=False), loop=client.loop):
            yield future.result()
