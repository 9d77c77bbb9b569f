import numpy  # noqa: F401  (loads a pool)
from threadpoolctl import threadpool_info, threadpool_limits

from mixlife.models.threads import one_thread


def threads():
    return {pool["num_threads"] for pool in threadpool_info()}


def test_the_limit_holds_inside_the_call_alone():
    with threadpool_limits(2):
        before = threads()
        assert one_thread(threads)() <= {1}
        assert threads() == before
