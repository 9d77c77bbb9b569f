"""The knowledge base: literature records, how they get in, and how they are queried.

Names load on first use, so that a command pays only for the libraries that it needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
