"""A tab of the app: a form, the page that follows from it, and what its buttons do."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

from htmltools import TagChild, tags

from ... import kb
from ...kb.messages import MixlifeError
from ...models.saved.files import saved_folder
from .fields import button
from .form import Form
from .page import Page
from .uploads import Upload, with_newer


class Job(NamedTuple):
    """Long work. A worker makes the `call`; `finish` takes its result, and may say something."""

    call: Callable[[], Any]
    finish: Callable[[Any], str | None]


class Reply(NamedTuple):
    """What an event leads to. `status` is HTML, or None to leave the last one standing."""

    slots: dict[str, str]
    status: str | None = None
    file: tuple[str, bytes] | None = None
    job: Job | None = None
    clear: bool = False


class Tab:
    """One browser page's copy of a tab. A button's action is its method ``on_<action>``."""

    title: ClassVar[str]
    #: Its fields for files, and whether each holds several.
    uploads: ClassVar[dict[str, bool]] = {}
    #: Whether its buttons start a `Job`.
    slow: ClassVar[bool] = False

    def __init__(self) -> None:
        self.form, self.page = Form(), Page()
        self.clear = False
        self._drawn: object = None

    @staticmethod
    def controls() -> tuple[TagChild, TagChild]:
        """Return the fields that stand beside the result, and those that stand above it."""
        raise NotImplementedError

    def draw(self, form: Form, page: Page) -> None:
        """Fill a page."""
        raise NotImplementedError

    def respond(self, values: dict[str, Any], action: str = "", value: str = "") -> Reply:
        """Take the fields as they now are, and do what a button asks.

        A download comes from the page that is sent with it, so the two cannot differ.
        """
        self.form = Form(values, self.form.uploads)
        if not action:
            return Reply(self._slots())
        if action != "download":
            return self.act(lambda: getattr(self, f"on_{action}")(self.form, value))
        slots, status, file = self._slots(), Page(), None
        with status.reporting("status"):
            if value not in self.page.files:
                raise MixlifeError("Nothing was downloaded, because the result has changed.")
            content = self.page.files[value]()
            file = (
                value,
                content.encode(errors="replace") if isinstance(content, str) else content,
            )
        return Reply(slots, None if file else status.html()["status"], file)

    def act(self, action: Callable[[], str | Job | None], notices: Iterable[str] = ()) -> Reply:
        """Do something, say how it went, and draw the page again."""
        status, outcome, self.clear, self._drawn = Page(), None, False, None
        with status.reporting("status", notices):
            if isinstance(outcome := action(), str):
                status.message("success", outcome, slot="status")
        if isinstance(outcome, Job):  # the page stays as it is until the work is done
            return Reply(self._slots(), "", job=outcome)
        return Reply(self._slots(), status.html().get("status", ""), clear=self.clear)

    def receive(self, name: str, new: Sequence[Upload]) -> str | None:
        """Hold new files."""
        held = self.form.files(name)
        if self.uploads[name]:
            files, said = with_newer(held, new)
        else:
            files = (new[-1],)
            said = [f"{new[-1].name} replaces {old.name}: this takes one file." for old in held]
        self.form = Form(self.form.values, {**self.form.uploads, name: files})
        return "\n".join(said) or None

    def on_remove(self, form: Form, value: str) -> None:
        """Let go of a file."""
        name, _, file = value.partition(" ")
        files = tuple(upload for upload in form.files(name) if upload.name != file)
        self.form = Form(form.values, {**form.uploads, name: files})

    def _slots(self) -> dict[str, str]:
        page, state = Page(), None
        with page.reporting():
            state = (self.form, stored_state())
            if state == self._drawn:
                return self.page.html()
            for name, files in self.form.uploads.items():
                for file, *_ in files:
                    remove = button("Remove", "remove", f"{name} {file}", "link")
                    page.add(tags.div(tags.span(file), remove, class_="held"), slot=f"held {name}")
            self.draw(self.form, page)
        self.page, self._drawn = page, state
        return page.html()


def stored_state() -> tuple[Any, ...]:
    """Return something that changes with the records or the saved models, whoever changes them."""
    models = {path.name: path.stat().st_mtime_ns for path in saved_folder().glob("*.zip")}
    return records_state(), models


def records_state() -> list[int]:
    """Return the batches that stand. Their numbers are never used again."""
    return kb.history()["batch"].tolist()
