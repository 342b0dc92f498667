"""Asking the guard from the command line: its verdict on a line, and its stops."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from hygiene import config, paths, places
from hygiene.checks.destructive.findings import as_logged
from hygiene.checks.destructive.verdict import GuardVerdict, judge
from hygiene.checks.stopping import stop_id
from hygiene.guard import stops
from hygiene.guard.workspace import WorkspaceNow, project_of
from hygiene.model import Call, Dialect, InputError


class Explained(NamedTuple):
    verdict: GuardVerdict
    action: str  # what the hook would do about a stop: deny, ask, watch or off
    dialect: Dialect


class _DryWorkspace(WorkspaceNow):
    """For a line that is not about to run: nothing is saved, and no allowance is used up."""

    def used_up(self, allowance: str) -> bool:
        return stops.is_used(allowance)

    def save(self, folder: str, files: Sequence[str], command: str) -> dict[str, str]:
        return {}  # the save that the hook would make is taken to succeed


def explain(folder: str, command: str, dialect: Dialect) -> Explained:
    if not command.strip():
        raise InputError("Give a command to judge, in quotes: hygiene explain 'git reset --hard'")
    settings = config.load(places.project_root(folder))
    call = Call("", "", "", 0.0, paths.canonical(folder), "", "shell", command, dialect)
    verdict = judge(call, settings.guard, _DryWorkspace())
    if any(part.files for part in verdict.stops):
        with suppress(OSError):  # the verdict stands without it
            stops.note_explained(stop_id(call), call, [as_logged(part) for part in verdict.stops])
    return Explained(verdict, _action(settings), dialect)


def _action(settings: config.Settings) -> str:
    if "guard" in settings.off:
        return "off"
    return "watch" if settings.guard.mode == "watch" else settings.guard.answer


def blocked(folder: str | None) -> list[dict[str, Any]]:
    """The stops in a folder's project, or with None in any; newest first."""
    project = folder and project_of(folder)
    return [record for record in reversed(stops.records()) if project in (None, record["project"])]
