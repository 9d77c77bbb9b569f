"""The ``mixlife`` command: finds a subcommand, runs it, and turns mistakes into one message."""

import gc
import importlib
import os
import sys
from typing import Any

import click

from ..kb.messages import MixlifeError, listening, naming
from ..kb.outputs import protecting
from . import output
from .jobs import JOBS
from .options import as_option
from .questions import answering

#: The modules in ``commands/`` that hold several commands. Any other has a module of its own name.
_MODULES = {
    **dict.fromkeys(("screen", "predict", "design", "app"), "choosing"),
    **dict.fromkeys(JOBS["Look up the literature"], "lookup"),
    **dict.fromkeys(JOBS["Add records"], "editing"),
    **dict.fromkeys(("table", "train", "models", "evaluate"), "training"),
    **dict.fromkeys(("explain", "paper"), "research"),
    "micp": "lab",
}


class _Commands(click.Group):
    """Loads a command's module when it is asked for, and lists the commands by job."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in JOBS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = _MODULES.get(cmd_name, cmd_name)
        return getattr(importlib.import_module(f".commands.{module}", __package__), cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for job, names in JOBS.items():
            found = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(job):
                formatter.write_dl(
                    [(f"{name:8}", c.get_short_help_str(66)) for name, c in found.items() if c]
                )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["mixlife.arguments"] = [*args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with (
                listening(output.notice, output.progress),
                naming(as_option),
                protecting(),
                answering(ctx, ctx.meta["mixlife.arguments"]),
            ):
                return super().invoke(ctx)
        except (BrokenPipeError, click.exceptions.NoArgsIsHelpError):
            raise
        except click.UsageError as error:
            raise click.UsageError(_fitted(error.format_message()), error.ctx) from None
        except (MixlifeError, click.ClickException) as error:
            raise click.ClickException(_fitted(str(error))) from None
        except UnicodeEncodeError as error:
            advice = "is not UTF-8. Rename the file, or type the text again."
            raise click.ClickException(_fitted(f"'{error.object[:200]}' {advice}")) from None
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(_fitted(f"{where}{error.strerror or error}")) from None


def _fitted(message: str) -> str:
    """Leave room for the word that click puts before an error."""
    return output.for_stderr(f"Error:_{message}").removeprefix("Error:_")


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="mixlife")
@click.option("--db", metavar="PATH", help="Database file; also taken after a command's name.")
def main(db: str | None) -> None:
    """Durability answers for concrete mixes, each with a range and a source.

    Start with: mixlife screen --example
    """


def run() -> None:
    """Run as a process of its own."""
    sys.stdout, sys.stderr = output.lasting(sys.stdout), output.lasting(sys.stderr)
    # See models/threads.py. Set before NumPy loads, this also saves starting the threads.
    for pool in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(pool, "1")
    # Imports make many objects that never die; scanning them takes a third of a short command.
    gc.set_threshold(200_000, 20, 100)
    try:
        main()
    finally:
        gc.freeze()
