"""Keeping numerical libraries to one thread.

The matrices here are small. NumPy and SciPy each bring a pool of BLAS threads, and the two spin
against each other and against joblib's workers: a fit can take thirty times as long.
"""

import functools
import sys
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from threadpoolctl import ThreadpoolController

P = ParamSpec("P")
T = TypeVar("T")


@functools.lru_cache(maxsize=1)
def _pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the pools is slow, and only an import can add one."""
    return ThreadpoolController()


def one_thread(function: Callable[P, T]) -> Callable[P, T]:
    """Run a function with one thread in each pool that is loaded when it is called."""

    @functools.wraps(function)
    def limited(*args: P.args, **kwargs: P.kwargs) -> T:
        with _pools(len(sys.modules)).limit(limits=1):
            return function(*args, **kwargs)

    return limited
