"""Loading XGBoost and LightGBM, which can be installed and still not work."""

import importlib
import sys
from typing import Any

from ..kb.messages import MixlifeError

#: Those that bring compiled code which needs the system's OpenMP.
BOOSTERS = {"xgboost": "XGBoost", "lightgbm": "LightGBM"}


def booster_library(name: str) -> Any:
    """Import one of `BOOSTERS`, or refuse with the command that mends it."""
    try:
        library = importlib.import_module(name)
        _ = library.train  # uninstalling xgboost-cpu takes xgboost's files with it
    except (AttributeError, ImportError, OSError, ValueError) as error:
        if sys.platform == "darwin" and "libomp" in str(error):
            advice = "it needs OpenMP. Run: brew install libomp"
        elif "libgomp.so.1: cannot open" in str(error):
            advice = "it needs OpenMP. Install your system's package libgomp1 or libgomp."
        else:
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            advice = f"{cause}. Run: pip install --force-reinstall --no-deps {name}"
        raise MixlifeError(
            f"This needs {BOOSTERS[name]}, which cannot be loaded: {advice}"
        ) from None
    return library
