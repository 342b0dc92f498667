"""Losses that the guard did not foresee: their log, and what is said of one."""

import os
import time
from collections.abc import Sequence
from typing import Any

from hygiene import places
from hygiene.checks.destructive.quoting import quoted
from hygiene.guard.snapshots.losses import Loss
from hygiene.guard.snapshots.records import Listing, Snapshot
from hygiene.guard.snapshots.store import Store
from hygiene.guard.workspace import WorkspaceNow, project_of
from hygiene.model import Call
from hygiene.store import rotating_log
from hygiene.store.redact import safe_excerpt
from hygiene.text import excerpt

_MAX_BYTES = 1_000_000
_SET_ASIDE = ".old"
_MOST_NAMED, _MOST_LOGGED = 5, 50
_NEEDED = {"id", "time", "project", "command", "files"}


def _log() -> str:
    return os.path.join(places.state_dir(), "misses-1.jsonl")  # the number is the format's version


def set_apart(before: Snapshot, losses: Sequence[Loss]) -> Snapshot:
    """A snapshot of only the lost files, so that restoring it takes no paths and undoes nothing else."""
    store, began = Store(), time.time()
    entries = [loss.entry for loss in losses if store.touch(loss.entry.content)]
    return store.add(
        Listing(entries, []), time=began, kind="loss", root=before.root, command=before.command, heads=before.heads
    )


def log(snapshot: Snapshot, losses: Sequence[Loss], call: Call) -> None:
    record = {
        "id": snapshot.id,
        "time": snapshot.time,
        "session": call.session,
        "call": call.id,
        "project": project_of(snapshot.root),
        "command": safe_excerpt(snapshot.command, 400),
        "count": len(losses),
        "files": [{"path": loss.entry.path, "how": loss.how} for loss in losses[:_MOST_LOGGED]],
    }
    rotating_log.append(_log(), record, _MAX_BYTES, _SET_ASIDE)


def records(project: str | None) -> list[dict[str, Any]]:
    """In one project, or with None in any; newest first."""
    whole = [record for record in rotating_log.records(_log(), _SET_ASIDE) if record.keys() >= _NEEDED]
    return [record for record in reversed(whole) if project in (None, record["project"])]


def notice(snapshot: Snapshot, losses: Sequence[Loss], call: Call) -> str:
    named = _first_few([(loss.entry.path, loss.how) for loss in losses])
    restore = quoted([*WorkspaceNow().program(), "restore", snapshot.id], call.dialect)
    return (
        f"[hygiene:loss] Uncommitted work was lost during this call: {named}. "
        f"If that was not meant, `{restore}` brings it back."
    )


def notice_of_unsaved(gone: Sequence[tuple[str, str]]) -> str:
    return f"[hygiene:loss] Gone after this call, with no copy in a snapshot: {_first_few(gone)}."


def _first_few(files: Sequence[tuple[str, str]]) -> str:
    """Paths, each with its remark."""
    named = ", ".join(f"{excerpt(path, 120)} ({remark})" for path, remark in files[:_MOST_NAMED])
    return f"{named} and {len(files) - _MOST_NAMED:,} more" if files[_MOST_NAMED:] else named
