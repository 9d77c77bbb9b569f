"""Carrying one tab's events from the browser to its `Tab`, and the replies back, in order."""

import asyncio
import base64
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from shiny import Inputs, Outputs, Session, module, reactive

from . import workers
from .page import Page
from .tab import Job, Reply, Tab
from .uploads import Upload


@module.server
def serve_tab(input: Inputs, output: Outputs, session: Session, tab: Tab) -> None:
    """Answer the tab's events. It has one thread, so the page stays alive while that computes."""
    thread, newest = ThreadPoolExecutor(1), 0

    async def send(**message: Any) -> None:
        await session.send_custom_message("mixlife", {"tab": str(session.ns), **message})

    async def reply_with(step: Callable[[], Reply], serial: int | None = None) -> None:
        reply = await asyncio.get_running_loop().run_in_executor(thread, _without_crash, step)
        file = reply.file and [reply.file[0], base64.b64encode(reply.file[1]).decode()]
        if reply.job:
            work(reply.job)
            await send(working=True)
        await send(
            slots=reply.slots, status=reply.status, file=file, clear=reply.clear, serial=serial
        )

    @reactive.extended_task
    async def steps(step: Callable[[], Reply], serial: int | None, needed: bool) -> None:
        if needed or serial == newest:  # else the fields have changed again meanwhile
            await reply_with(step, serial)

    @reactive.extended_task
    async def work(job: Job) -> None:
        notices: list[str] = []
        try:
            result = await workers.run(job.call, notices, lambda *step: send(progress=step))
            finish = partial(job.finish, result)
        except Exception as error:
            finish = partial(_raise, error)
        except asyncio.CancelledError:
            stopped = Page()
            stopped.message("notice", "Stopped. Nothing was changed.", slot="status")
            await send(working=False, status=stopped.html()["status"])
            raise
        await asyncio.shield(finished(partial(tab.act, finish, notices)))

    async def finished(step: Callable[[], Reply]) -> None:
        await reply_with(step)
        await send(working=False)

    @reactive.effect
    @reactive.event(input.event)
    def on_event() -> None:
        nonlocal newest
        event = input.event()
        newest, action = event["serial"], event.get("action", "")
        step = partial(tab.respond, event["values"], action, event.get("value", ""))
        steps(step, newest, bool(action))
        if tab.slow and work.status() != "running":
            workers.warm_up()

    @reactive.effect
    @reactive.event(input.stop)
    def on_stop() -> None:
        work.cancel()

    def take_uploads(name: str) -> None:
        @reactive.effect
        @reactive.event(input[name])
        def on_upload() -> None:
            files = []
            for file in input[name]():
                files.append(Upload(file["name"], Path(file["datapath"]).read_bytes()))
                Path(file["datapath"]).unlink()
            steps(partial(tab.act, partial(tab.receive, name, files)), None, True)

    for name in tab.uploads:
        take_uploads(name)
    session.on_ended(work.cancel)
    session.on_ended(partial(thread.shutdown, wait=False))


def _raise(error: Exception) -> str | None:
    raise error


def _without_crash(step: Callable[[], Reply]) -> Reply:
    """A fault of mixlife's own must not leave an older result standing, or the page waiting."""
    try:
        return step()
    except Exception:
        logging.getLogger("mixlife").exception("The app could not answer.")
        page = Page()
        page.message("error", "mixlife failed on this. The terminal that runs it has the details.")
        return Reply(page.html())
