"""Whether another program answered in place of the one that was called, as when a hook or an alias swaps it."""

import re
from collections.abc import Sequence

from hygiene.coffee.recurring.causes import WRONG_ARGUMENTS, cause_of
from hygiene.coffee.recurring.shapes import Part
from hygiene.shell.command import program
from hygiene.store.redact import redact

_NAME = r"(?:\S{0,200}/)?([a-z][a-z0-9_-]{0,30})(?:\.exe)?"
_USAGE = re.compile(rf"(?m)^ *(?:[Uu]sage|USAGE):\s{{1,9}}{_NAME} +(\S+)")
_SIGNATURE = re.compile(rf"{_NAME}: ")
_LABELS = ("error", "fatal", "warning", "usage", "invalid", "unknown")


def answered_by(part: Part, parts: Sequence[Part], error: str, output: str) -> str:
    """The program that the usage line or the error names as its own, if the command line has no such word."""
    usages = _USAGE.findall(output) if "sage:" in output or "USAGE:" in output else []
    signature = _SIGNATURE.match(error)
    is_rejection = cause_of(error) is WRONG_ARGUMENTS
    # A wrapper shows the program as its subcommand, or says that it has no such subcommand.
    names = [name for name, following in usages if following == part.name]
    if is_rejection and f"command '{part.name}'" in error:
        names += [name for name, _ in usages]
    # A script or a task runner starts other programs as a matter of course. `grep` and `ls` do not.
    if is_rejection and not any(other.has_subcommands for other in parts):
        speakers = [*(name for name, _ in usages), *(signature.groups() if signature else ())]
        names += [] if part.name in speakers else speakers
    if not names:
        return ""
    words = (word for other in parts for text in (*other.wrappers, other.name, *other.args) for word in text.split())
    known = {*_LABELS, *map(program, words)}
    return next((name for name in names if name not in known and redact(name) == name), "")
