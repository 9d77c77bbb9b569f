"""Long work runs in a process of its own, because only a process can be stopped at once.

A worker returns its result and stores nothing of the user's, so ending it changes nothing.
"""

import asyncio
import contextlib
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Awaitable, Callable, Iterable, Iterator
from operator import length_hint
from typing import Any

import psutil

from ...kb.messages import MixlifeError, listening, naming
from .labels import as_field

Progress = Callable[[str, float], Awaitable[None]]
_SPAWN = multiprocessing.get_context("spawn")


class _Worker:
    def __init__(self) -> None:
        self.pipe, far_end = _SPAWN.Pipe()
        self.process = _SPAWN.Process(target=_serve, args=(far_end,))
        self.process.start()
        far_end.close()
        _alive.add(self)

    def end(self) -> None:
        _alive.discard(self)
        if self.process.is_alive():
            _end_with_children(psutil.Process(self.process.pid))


_alive: set[_Worker] = set()
_idle: list[_Worker] = []


def warm_up() -> None:
    """Have one worker load the libraries while the user fills in the form."""
    if not _idle:
        _idle.append(_Worker())


def end_all() -> None:
    """End every worker, busy or not."""
    _idle.clear()
    for worker in [*_alive]:
        worker.end()


async def run(call: Callable[[], Any], notices: list[str], progress: Progress) -> Any:
    """Return what a picklable call does, and keep its notices. Cancelling ends its processes."""
    worker = _idle.pop() if _idle else _Worker()
    try:
        await asyncio.to_thread(worker.pipe.send, call)
        while (message := await asyncio.to_thread(worker.pipe.recv))[0] not in ("done", "failed"):
            if message[0] == "notice":
                notices.append(message[1])
            else:
                await progress(*message[1])
    except (EOFError, ConnectionError):
        worker.end()
        raise MixlifeError("The work ended unexpectedly, perhaps for lack of memory.") from None
    except BaseException:
        worker.end()
        raise
    if _idle:
        worker.end()
    else:
        _idle.append(worker)
    if message[0] == "failed":
        raise message[1]
    return message[1]


def _end_with_children(process: psutil.Process) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        children = process.children(recursive=True)
        # The parent goes first, or it would start new children. This process must go last.
        for each in [*children, process] if process.pid == os.getpid() else [process, *children]:
            with contextlib.suppress(psutil.NoSuchProcess):
                each.terminate()


def _serve(pipe: Any) -> None:
    """Make each call that comes through the pipe, for as long as the app lives."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the app, which ends its workers
    os.environ["PYTHONWARNINGS"] = "ignore"  # joblib would report what it tidies after a stop
    threading.Thread(target=_end_with_the_app, daemon=True).start()
    from ...models.evaluation import evaluate  # noqa: F401

    def tracker(items: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
        count = total or length_hint(items)
        pipe.send(("progress", (description, 0.0)))
        for number, item in enumerate(items, 1):
            yield item
            pipe.send(("progress", (description, number / count if count else 0.0)))

    with contextlib.suppress(EOFError, ConnectionError), naming(as_field, terminal=False):
        while True:
            call = pipe.recv()
            try:
                with listening(lambda text: pipe.send(("notice", text)), tracker):
                    pipe.send(("done", call()))
            except (MixlifeError, OSError) as error:
                pipe.send(("failed", error))
            except Exception:
                pipe.send(("failed", RuntimeError(traceback.format_exc())))


def _end_with_the_app() -> None:
    app = multiprocessing.parent_process()
    assert app is not None
    app.join()
    _end_with_children(psutil.Process())
