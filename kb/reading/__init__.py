"""The one reader, for seeds, public data sets and users' files: file to grid, grid to records."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
