"""What a wrapper runs: another command, or a script for another shell."""

import re
from typing import NamedTuple

from hygiene.model import Dialect
from hygiene.shell.command import Command

_ASSIGNMENT = r"[A-Za-z_]\w*="


class Script(NamedTuple):
    """Text for another shell, which starts with the folder, variables and input of `host`."""

    host: Command
    text: str
    dialect: Dialect = "bash"
    arguments: tuple[str, ...] = ()  # from $0
    errexit: bool = False


class Unwrapped(NamedTuple):
    inner: list[Command | Script]
    exact: bool = True  # the inner command runs once, and its status is the wrapper's
    keep: bool = False  # the wrapper does work of its own


def wrapped(command: Command, words: list[str], folder: str | None = None) -> Command:
    at = next((at for at, word in enumerate(words) if not re.match(_ASSIGNMENT, word)), len(words))
    inner = command.inner(words[at:])
    inner.env.update(word.partition("=")[::2] for word in words[:at])
    if folder:
        inner.place = command.path(folder)
    return inner


def elsewhere(command: Command, where: str, folder: str | None) -> Command:
    host = command.inner(command.words)
    host.name, host.via = command.name, command.via
    host.remote, host.place, host.env = command.show(where), folder or command.line.hole("opaque", "."), {}
    host.stranded, host.redirects = None, []
    return host


def as_script(command: Command, text: str, dialect: Dialect = "bash", exact: bool = True) -> Unwrapped:
    return Unwrapped([Script(command, text, dialect)], exact)


def from_stdin(command: Command, dialect: Dialect, arguments: tuple[str, ...] = ()) -> Unwrapped | None:
    text, host = command.stdin, wrapped(command, command.words)
    host.stdin, host.feeder, host.via = None, None, command.via
    return Unwrapped([Script(host, text, dialect, arguments)]) if text else None
