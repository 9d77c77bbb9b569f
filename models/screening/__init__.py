"""The main job: a list of mixes, set against the literature and a project's requirement."""

from .measured import distinct_names
from .screening import CARBONATION_YEARS, EXAMPLE, Screening, screen

__all__ = ["CARBONATION_YEARS", "EXAMPLE", "Screening", "distinct_names", "screen"]
