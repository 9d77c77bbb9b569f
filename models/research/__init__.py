"""Explanations of a model, and a preset for each paper's pipeline.

Names load on first use, so that none of this slows a command that does not need it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
