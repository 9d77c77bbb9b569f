"""Writing files: whole or not at all, and never over a database, an input or the user's own work.

A file is mixlife's to replace while it is byte for byte what mixlife last wrote at that path. The
cache folder holds a receipt for each: a hash of the content, named by a hash of the path. So no
output carries a marker, no receipt holds a name, and a lost receipt costs only a refusal.
"""

import hashlib
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from .messages import MixlifeError, argument, holding
from .paths import PathLike, cache_folder, database_path

#: How a SQLite database, its journal and its write-ahead log begin.
_SQLITE = (b"SQLite format 3\0", *map(bytes.fromhex, ("d9d505f920a163d7", "377f0682", "377f0683")))
_JOURNALS = ("-journal", "-wal", "-shm")

_in_use: ContextVar[list[tuple[PathLike, bool]]] = ContextVar("in_use")


def protecting() -> AbstractContextManager[None]:
    """Run one command: nothing in the block may write over a file that is given to `protect`."""
    return holding(_in_use, [])


def protect(path: PathLike, *, database: bool = False) -> None:
    """Note an input of the running command, or its database, which need not exist yet."""
    _in_use.get([]).append((path, database))


def write_output(
    path: PathLike,
    content: str | bytes,
    *,
    replace: bool = False,
    inputs: Iterable[PathLike] = (),
    kind: str = "",
) -> None:
    """Write a file that the user asked for.

    Parameters
    ----------
    path
        A link is followed. A pipe, a device or ``/dev/stdout`` is written to as it is.
    content
        Text is written as UTF-8, with its line ends as they are.
    replace
        Also replace a file that mixlife did not write, or that has been changed since.
    inputs
        Files that are never replaced, beside any SQLite file and those given to `protect`.
    kind
        What it is, such as "export". An output of another kind is replaced only with `replace`.
    """
    path, data = Path(path), _encoded(content)
    check_output(path, data, replace=replace, inputs=inputs, kind=kind)
    with _explained(path):
        if (stream := _stream(path)) is not None:
            own = isinstance(stream, Path)
            with suppress(BrokenPipeError), open(stream, "ab", closefd=own) as file:
                file.write(data)
            return
        write_atomically(path, data)
    with suppress(OSError):
        _receipts().mkdir(0o700, parents=True, exist_ok=True)
        write_atomically(_receipt(path), hashlib.sha256(data).digest() + kind.encode())


def check_output(
    path: PathLike,
    content: str | bytes | None = None,
    *,
    replace: bool = False,
    inputs: Iterable[PathLike] = (),
    kind: str = "",
) -> None:
    """Refuse now what `write_output` would refuse, before long work or the first of several files.

    A file that already holds `content` passes, since nothing would be lost.
    """
    path = Path(path)
    with _explained(path):
        if path.is_dir():
            raise MixlifeError(f"{path} is a folder. Name a file.")
        if path.exists() and not path.is_file():
            return
        used = [*_in_use.get([]), (database_path(), True), *((file, False) for file in inputs)]
        if _is_database(path, [file for file, database in used if database]):
            raise MixlifeError(f"{path} is a database, or part of one. Choose another name.")
        if any(_same(path, file) for file, _ in used):
            raise MixlifeError(f"{path} is also an input. Choose another name.")
        if _stream(path) is not None:
            return
        folder = _real(path).parent
        if not folder.is_dir():
            raise MixlifeError(f"{path} cannot be written: there is no folder {folder}.")
        if not all(os.access(each, os.W_OK) for each in (folder, path) if each.exists()):
            raise MixlifeError(f"{path} cannot be written: it or its folder is read-only.")
        if path.exists() and path.stat().st_size and not replace:
            _check_ours(path, content, kind)


def write_atomically(path: PathLike, content: str | bytes) -> None:
    """Write one of mixlife's own files, such as a model, whole or not at all, with no check.

    It gets the permissions of the file that it replaces. Raises `OSError`.
    """
    path = _real(path)
    before = path.stat() if path.exists() else None
    draft = path.with_name(f".mixlife-{os.urandom(6).hex()}.part")
    try:
        # Private from the start, since whoever opens a file keeps it open.
        draft.touch(0o600 if before else 0o666, exist_ok=False)
        with draft.open("wb") as file:
            file.write(_encoded(content))
            file.flush()
            os.fsync(file.fileno())
        if before and hasattr(os, "chown"):
            for owner in ((-1, before.st_gid), (before.st_uid, -1)):
                with suppress(OSError):
                    os.chown(draft, *owner)
        if before:
            with suppress(PermissionError):  # some drives have no permissions
                draft.chmod(stat.S_IMODE(before.st_mode))
        os.replace(draft, path)
    finally:
        with suppress(OSError):
            draft.unlink()


def append(path: Path, text: str) -> None:
    """Add to one of mixlife's own files that grows as work is done. Raises `OSError`."""
    with path.open("ab") as file:
        file.write(_encoded(text))


def make_folder(folder: Path) -> None:
    """Make a folder for outputs if there is none, and refuse one that cannot be written."""
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise MixlifeError(f"{folder} cannot be written: it is read-only.")


def _check_ours(path: Path, content: str | bytes | None, kind: str) -> None:
    with path.open("rb") as file:
        held = hashlib.file_digest(file, "sha256").digest()
    if content is not None and held == hashlib.sha256(_encoded(content)).digest():
        return
    try:
        receipt = _receipt(path).read_bytes()
        if receipt == held + kind.encode():
            return
        why = "has changed since mixlife wrote it"
        why = "is the output of another command" if receipt.startswith(held) else why
    except OSError:
        why = "exists, and mixlife has no record of writing it"
    if not _can_keep_receipts():
        if content is None:
            return  # it may yet turn out to hold the same
        why = f"exists, and mixlife cannot note what it writes in {cache_folder()}"
    raise MixlifeError(
        f"{path} {why}. Choose another name, or overwrite it with {argument('replace', True)}."
    )


def _receipts() -> Path:
    return cache_folder() / "written"


def _receipt(path: Path) -> Path:
    return _receipts() / hashlib.sha256(os.fsencode(_real(path))).hexdigest()


def _can_keep_receipts() -> bool:
    folder = _receipts().absolute()
    nearest = next(each for each in (folder, *folder.parents) if os.path.exists(each))
    return nearest.is_dir() and os.access(nearest, os.W_OK)


def _is_database(path: Path, databases: list[PathLike]) -> bool:
    # By name first: closing a file would release this process's SQLite locks on it.
    if any(_same(path, f"{_real(db)}{end}") for db in databases for end in ("", *_JOURNALS)):
        return True
    for name in {str(_real(path)).removesuffix(end) for end in _JOURNALS} | {str(path)}:
        if os.path.isfile(name):
            with open(name, "rb") as file:
                if file.read(16).startswith(_SQLITE):
                    return True
    return False


def _stream(path: Path) -> int | Path | None:
    """Return what to open, if the path is no file to replace: ``/dev/stdout >> log`` adds to it."""
    if not path.exists():
        return None
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return path if not path.is_file() or _real(path.parent) == _real("/dev/fd") else None


def _real(path: PathLike) -> Path:
    return Path(os.path.realpath(path))


def _same(path: Path, other: PathLike) -> bool:
    try:
        return path.samefile(other)
    except OSError:
        return _real(path) == _real(other)


def _encoded(content: str | bytes) -> bytes:
    return content.encode("utf-8", "replace") if isinstance(content, str) else content


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MixlifeError(f"{path} cannot be written: {error.strerror}.") from None
