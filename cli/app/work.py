"""Calling the library from a script that runs again at every click."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from operator import length_hint
from typing import Any, Generic, NamedTuple, TypeVar

import streamlit as st

from ... import kb
from ...kb.messages import MixlifeError, listening, naming
from ...kb.vocabulary import PROPERTIES
from ...models import saved
from ..options import as_option
from .display import message, note

T = TypeVar("T")


class Done(NamedTuple, Generic[T]):
    """A result, what it was worked out from, and the notices that came with it."""

    result: T
    inputs: Any
    notices: list[str]


@contextmanager
def reported() -> Iterator[None]:
    """Show a user's mistake as its message, in place of the rest of the block."""
    try:
        yield
    except MixlifeError as error:
        message("error", str(error))
    except OSError as error:
        message("error", f"{error.filename or 'A file'}: {error.strerror or error}")


def perform(call: Callable[[], T], inputs: Any = None) -> Done[T]:
    """Make a call, with a bar for its slow steps, and keep its notices."""
    notices: list[str] = []
    place = st.empty()

    def tracker(items: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
        with place.container():
            note(f"{description}…")
            bar = st.progress(0.0)
        count = total or length_hint(items)
        for number, item in enumerate(items, 1):
            yield item
            if count:
                bar.progress(min(number / count, 1.0))

    try:
        with listening(notices.append, tracker), naming(as_option), st.spinner("Working…"):
            return Done(call(), inputs, [*dict.fromkeys(notices)])
    except MixlifeError:
        message("notice", *dict.fromkeys(notices))  # they often hold the cause
        raise
    finally:
        place.empty()


def remembered(key: str, inputs: Any, call: Callable[[], T]) -> T:
    """Return a call's result and show its notices. It is repeated when inputs or records change."""
    inputs = (inputs, records_state())
    with st.container():  # so that what follows keeps its place, whether or not the call is made
        done = st.session_state.get(key)
        if done is None or done.inputs != inputs:
            done = st.session_state[key] = perform(call, inputs)
        message("notice", *done.notices)
    return done.result


def records_state() -> list[Any]:
    """Return something that changes whenever the records do, here or on the command line."""
    return [kb.history().to_numpy().tolist(), *map(kb.fingerprint, PROPERTIES)]


def saved_models(property: str) -> dict[str, str]:
    """Return the names of a property's saved models, each with the time of its training."""
    listed = perform(saved.list_models).result
    listed = listed[listed["property"] == property]
    return dict(zip(listed["name"], listed["trained"], strict=True))


def announce(key: str, text: str, notices: Iterable[str] = ()) -> None:
    """After a change to what is stored, draw every tab anew; `announced` then shows the text."""
    st.session_state[key] = (text, list(notices))
    message("success", f"{text} Updating the other tabs…")
    st.rerun()


def announced(key: str) -> None:
    """Show, once, what `announce` was given."""
    with st.container():
        if key in st.session_state:
            text, notices = st.session_state.pop(key)
            message("success", text)
            message("notice", *notices)
