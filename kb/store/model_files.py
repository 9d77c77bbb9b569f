"""The model files beside a database hold its records, so they share its privacy and its undo."""

import shutil
import stat
from contextlib import suppress
from pathlib import Path

from ..messages import notify
from ..outputs import write_atomically
from ..paths import PathLike, database_path, models_folder

_OTHERS = ((stat.S_IRGRP, stat.S_IRWXG), (stat.S_IROTH, stat.S_IRWXO))


def default_folder(db: PathLike | None = None) -> Path:
    """Return the folder of the default models, which are fitted again whenever they are missing."""
    return models_folder(db) / "default"


def write_model_file(path: Path, content: bytes, db: PathLike | None = None) -> None:
    """Write a model whole or not at all, into a folder that is closed to outsiders first."""
    path.parent.mkdir(parents=True, exist_ok=True)
    keep_private(db)
    write_atomically(path, content)
    keep_private(db)


def keep_private(db: PathLike | None = None) -> None:
    """Close the models and their folders to all who may not read the database."""
    folder = models_folder(db)
    with suppress(OSError):
        mode = database_path(db).stat().st_mode
        closed = sum(rights for reading, rights in _OTHERS if not mode & reading)
        for path in (folder, *folder.glob("*"), *folder.glob("*/*")) if closed else ():
            with suppress(OSError):  # gone, or another user's
                if path.stat().st_mode & closed and not path.is_symlink():
                    path.chmod(path.stat().st_mode & ~closed)


def drop_cache(properties: list[str], db: PathLike | None = None) -> None:
    """Delete the default models of these properties, with any draft that a killed run left."""
    for path in default_folder(db).glob("*"):
        try:
            if path.is_dir():
                shutil.rmtree(path)
            elif path.suffix != ".npz" or path.name.rpartition("-")[0] in properties:
                path.unlink(missing_ok=True)
        except OSError as error:
            notify(f"{path} may name undone mixes, and cannot be deleted: {error.strerror}.")
