"""Finds the commands, and is the one error boundary.

Each module in a feature's `commands` package has a Typer `app` with the command of its name. Only the one that a run
needs is imported.
"""

import gc
import io
import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from hygiene import __version__
from hygiene.model import InputError
from hygiene.text import plain

# Each feature's package, and the task that heads its commands in the help.
_FEATURES = {
    "replay": "Look back",
    "rules": "Your own rules",
    "coffee": "The agent's mistakes",
    "notes": "Notes",
    "guard": "Uncommitted work and the guard",
    "setup": "Set up",
}


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"hygiene {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Count the warnings that your coding agent should have had, then give them live."""


def build(command: str = "") -> typer.Typer:
    app = typer.Typer(callback=_options, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    modules = _command_modules()
    for name in [command] if command in modules else modules:
        task = _FEATURES[modules[name].split(".")[1]]
        commands = import_module(modules[name]).app
        for entry in () if commands.info.name == name else commands.registered_commands:
            entry.rich_help_panel = task
        app.add_typer(commands, rich_help_panel=task)
    return app


def _command_modules() -> dict[str, str]:
    """Each command's module, by the command's name."""
    modules = {}
    for feature in _FEATURES:
        folder = os.path.join(os.path.dirname(__file__), feature, "commands")
        for module in pkgutil.iter_modules([folder]):
            modules[module.name] = f"hygiene.{feature}.commands.{module.name}"
    return modules


def run() -> None:
    gc.set_threshold(50_000)  # replay makes many small objects, and few cycles
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        build(*sys.argv[1:2])(prog_name="hygiene", windows_expand_args=False)
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    finally:
        gc.freeze()  # or the interpreter would sweep them all once more as it exits


def _fail(message: str) -> None:
    print(f"hygiene: {plain(message)}", file=sys.stderr)
    sys.exit(2)
