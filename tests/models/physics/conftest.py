import importlib.util
from pathlib import Path

import pandas as pd
import pytest

if importlib.util.find_spec("numba") is None:
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture(scope="session")
def published():
    """Read one of the files of measurements."""
    return lambda name: pd.read_csv(Path(__file__).parent / "data" / f"{name}.csv", comment="#")


@pytest.fixture(scope="session")
def examples():
    """The two concretes of Yu et al., after their 90 days in 30 g/L."""
    from mixlife.models.physics import EXAMPLES, ingress

    return {name: ingress(specimen) for name, specimen in EXAMPLES.items()}
