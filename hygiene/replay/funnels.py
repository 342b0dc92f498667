"""Due, fired, delivered, heeded: one row for each kind of warning."""

import os
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from hygiene import checks
from hygiene.checks import note_size
from hygiene.model import InputError
from hygiene.replay import delivery, delivery_log, heeding
from hygiene.replay.audit import Audit
from hygiene.replay.delivery import HOOK_LOG, NOTE_TAG, Delivery


class Sources(NamedTuple):
    patterns: Sequence[re.Pattern[str]] = ()
    log: delivery_log.Log | None = None


class Funnel(NamedTuple):
    label: str
    due: int | None
    fired: int | None  # in replay; None where the hook was not replayed
    delivered: list[Delivery] | None  # None where nothing records it
    parts: Sequence["Funnel"] = ()  # where only some firings answer to what was due: those, and the others


class Deliveries(NamedTuple):
    funnels: list[Funnel]
    sessions: int
    unrecorded: int  # sessions whose transcripts would not show a warning
    logged: bool  # whether a hook log was given
    undated_lines: int
    unmatched_lines: int
    firings: int  # of the user's hook, in replay


def sources(patterns: Sequence[str], log: str | None) -> Sources:
    compiled = []
    for pattern in dict.fromkeys(patterns):
        try:
            compiled.append(_compiled(pattern))
        except re.error as error:
            raise InputError(f"--delivered {pattern!r} is not a regular expression: {error.msg}.") from None
    return Sources(compiled, None if log is None else delivery_log.read(os.path.expanduser(log)))


def _compiled(pattern: str) -> re.Pattern[str]:
    """A bare `[my-tag]` is meant as it stands. As a set of letters it would match nearly anything."""
    return re.compile(re.sub(r"^\[([\w:. -]{3,})\]", r"\\[\1\\]", pattern))


def count(audit: Audit, given: Sources, firings: Sequence[str] | None = None) -> Deliveries:
    """Count each kind of warning. `firings` are what the user's hook said in replay."""
    appeared = delivery.deliveries(audit, given.patterns, given.log.entries if given.log else ())
    found = [heeding.followed(audit, warning) for warning in appeared]
    recording = delivery.recording_sessions(audit)

    def funnel(label: str, due: int | None, fired: int | None, logged: bool) -> Funnel:
        own = [warning for warning in found if warning.label == label]
        return Funnel(label, due, fired, own if own or recording or logged else None)

    funnels = []
    our_tags = {warning.label for warning in found if warning.label.startswith("[hygiene:")}
    for label in sorted({NOTE_TAG, *our_tags}):
        due = _due(audit, found, label) if label == NOTE_TAG else None
        whole = funnel(label, due, _fired_by_our_check(audit, label), logged=False)
        funnels.append(_with_parts(audit, whole) if label == NOTE_TAG else whole)
    theirs = _patterns_by_label(given)
    for label, pattern in theirs.items():
        fired = None if firings is None else sum(bool(pattern.search(text)) for text in firings)
        funnels.append(funnel(label, _due(audit, found, label), fired, given.log is not None))
    log, sessions = given.log, len(audit.scan.sessions)
    return Deliveries(
        funnels,
        sessions,
        unrecorded=sessions - recording,
        logged=log is not None,
        undated_lines=log.undated if log else 0,
        unmatched_lines=_unmatched_lines(log, theirs.values()) if log else 0,
        firings=len(firings or ()),
    )


def _with_parts(audit: Audit, whole: Funnel) -> Funnel:
    """A warning is due after a commit, but our hook also speaks at session start, after a write and on a cut Read."""
    fired = sum(f.check == note_size.NAME and f.kind == "commit" and f.decided for f in audit.findings)
    commits = {commit_call.call.id for commit_call in audit.commit_calls}
    after = whole.delivered and [warning for warning in whole.delivered if warning.call in commits]
    others = whole.delivered and [warning for warning in whole.delivered if warning.call not in commits]
    parts = [
        Funnel(f"{whole.label} after a commit", whole.due, fired, after),
        Funnel(f"{whole.label} at other times", None, (whole.fired or 0) - fired, others),
    ]
    return whole._replace(parts=parts)


def _due(audit: Audit, found: Sequence[Delivery], label: str) -> int | None:
    """How many warnings were due for the notes that a label spoke of; None if that cannot be scored."""
    names = {warning.note for warning in found if warning.label == label}
    if names == {""} or not any(project.history for project in audit.project_map.projects):
        return None
    every_note = label == NOTE_TAG or not names
    return sum(len(note.tally.due) for note in audit.notes if every_note or note.name in names)


def _fired_by_our_check(audit: Audit, tag: str) -> int | None:
    check = tag.removeprefix("[hygiene:").removesuffix("]")
    if check not in checks.by_name():
        return None
    return sum(finding.check == check and finding.decided for finding in audit.findings)


def _patterns_by_label(given: Sources) -> dict[str, re.Pattern[str]]:
    """The user's patterns. With a log and no pattern, every line counts."""
    if given.log and not given.patterns:
        return {HOOK_LOG: re.compile("")}
    return {pattern.pattern: pattern for pattern in given.patterns}


def _unmatched_lines(log: delivery_log.Log, patterns: Collection[re.Pattern[str]]) -> int:
    return sum(not any(pattern.search(entry.text) for pattern in patterns) for entry in log.entries)
