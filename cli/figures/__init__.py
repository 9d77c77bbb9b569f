"""Figures for a paper: drawn in one style, and saved with the numbers behind them.

Names load on first use, so that a command can declare its figure options without matplotlib.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
