"""Recurring failures, in words and as JSON.

In the JSON, a group's `command` is the words that all its failures share. Its `count` includes the `masked`: calls that
seemed to succeed, as with `| tail`, but printed an error with which the same program failed openly. `cost` covers the
failed calls and those on the way to what worked. `answered_by` names a program that answered in place of the one that
was called. That, `instruction`, `worked_next`, `sentence` and `rule` may be null. `dead_ends` are the missing paths
that an instruction names, and `example_id` is a call for `hygiene replay --explain`. The errors that went away outside
the client's sandbox are one group, with `sandboxed` true and the commonest as its `error`.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from hygiene.coffee.recurring.grouping import Group
from hygiene.coffee.recurring.instructions import Instruction
from hygiene.coffee.recurring.remedies import Pattern
from hygiene.coffee.store.ledger_log import timestamp
from hygiene.render.document import Block, Bullets, Heading, Paragraph, Verbatim
from hygiene.store.redact import safe_excerpt
from hygiene.text import excerpt, plural

_IN_FULL = 3
_IN_BRIEF = 7
_SOURCES = {"agent": "The agent's mistake", "machine": "The machine's fault"}


def blocks(patterns: Sequence[Pattern], examples: bool = True) -> Iterator[Block]:
    """The largest in full, and the next in a line each."""
    if not patterns:
        return
    several = len({pattern.group.project for pattern in patterns}) > 1
    yield Heading("Recurring failures")
    for rank, pattern in enumerate(patterns[:_IN_FULL], 1):
        yield Paragraph(f"{rank}. {headline(pattern.group, several)}")
        yield Bullets(list(_facts(pattern, examples)))
        if pattern.rule:
            yield Verbatim(f"# To warn the agent as well, in hygiene.toml:\n{pattern.rule}")
    rest = patterns[_IN_FULL:]
    if rest:
        more = f" (`--format json` has all {len(patterns):,}, with advice)"
        yield Paragraph(f"Also{more}:")
        yield Bullets([_in_brief(pattern, several) for pattern in rest[:_IN_BRIEF]])


def subject(group: Group) -> str:
    return f"`{group.command} …`" if group.command else group.tool


def headline(group: Group, with_project: bool = False) -> str:
    where = f" of {group.project.rpartition('/')[2]}" if with_project else ""
    counts = f"{plural(group.size, 'time')} in {plural(group.sessions, 'session')}{where}"
    if group.is_sandboxed:
        return f"Commands failed {counts} with errors that went away outside the client's sandbox."
    return f'{subject(group)} failed {counts}: "{_error(group, 140)}".'


def _error(group: Group, width: int) -> str:
    return excerpt(group.error, width).replace("`", "'")


def _in_brief(pattern: Pattern, with_project: bool) -> str:
    group = pattern.group
    if group.is_sandboxed:
        return f"{headline(group, with_project)} {pattern.advice}"
    where = f" in {group.project.rpartition('/')[2]}" if with_project else ""
    stopped = "; stopped" if group.state == "stopped" else ""
    other = f", answered by `{group.answered_by}`" if group.answered_by else ""
    advice = f". {pattern.advice}" if pattern.is_particular and not stopped else ""
    return f'{subject(group)}{other}{where}, {plural(group.size, "time")}{stopped}: "{_error(group, 70)}"{advice}'


def _facts(pattern: Pattern, examples: bool) -> Iterator[str]:
    group, line = pattern.group, pattern.instruction
    if line:
        yield f"{line.file}:{line.line} prescribes it: {line.text}"
    for end in pattern.dead_ends:
        named = end.instruction
        yield f"{end.failures:,} were for `{end.path}`, which {named.file}:{named.line} names: {named.text}"
    if pattern.source in _SOURCES:
        yield f"{_SOURCES[pattern.source]}: {pattern.cause.what}."
    if pattern.what_worked:
        yield f"What worked next: {pattern.what_worked} ({group.way_past[2]:,} of {group.size:,})."
    yield f"To do: {pattern.advice}"
    masked = _masked(group)
    split = f" {group.size - masked:,} failed openly, and {masked:,} had their status masked." if masked else ""
    worked = f" The command also worked {plural(pattern.worked, 'time')}." if pattern.worked else ""
    yield f"Cost: {plural(_calls(group), 'call')} and {_duration(_seconds(group))}.{split}{worked}"
    yield _state(group)
    if examples and _example(group):
        yield f"Example: {_example(group)}"


def _state(group: Group) -> str:
    last, since = datetime.fromtimestamp(group.last).date(), plural(group.sessions_since, "session")
    if group.state == "live":
        return f"Still happening in the latest sessions on record; last on {last}."
    if group.state == "stopped":
        return f"It has stopped: last on {last}, with {since} since."
    return f"Last on {last}. The {since} since are too few to say that it has stopped."


def _duration(seconds: float) -> str:
    return plural(round(seconds), "second") if seconds < 120 else plural(round(seconds / 60), "minute")


def _masked(group: Group) -> int:
    return sum(failure.masked for failure in group.failures)


def _calls(group: Group) -> int:
    return sum(failure.calls for failure in group.failures)


def _seconds(group: Group) -> int:
    return round(sum(failure.seconds for failure in group.failures))


def _example(group: Group) -> str:
    return safe_excerpt(group.typical.example, 100)


def _line(line: Instruction | None) -> dict[str, Any] | None:
    return {"file": line.file, "line": line.line, "text": line.text} if line else None


def data(pattern: Pattern) -> dict[str, Any]:
    group = pattern.group
    return {
        "tool": group.tool,
        "command": group.command,
        "error": group.error,
        "count": group.size,
        "sessions": group.sessions,
        "last": timestamp(group.last),
        "advice": pattern.advice,
        "project": group.project,
        "masked": _masked(group),
        "first": timestamp(group.failures[0].time),
        "state": group.state,
        "sessions_since": group.sessions_since,
        "example": _example(group),
        "example_id": group.typical.id,
        "sandboxed": group.is_sandboxed,
        "source": pattern.source,
        "answered_by": group.answered_by or None,
        "instruction": _line(pattern.instruction),
        "dead_ends": [
            {"path": end.path, "count": end.failures, "instruction": _line(end.instruction)}
            for end in pattern.dead_ends
        ],
        "worked_next": {"what": pattern.what_worked, "count": group.way_past[2]} if pattern.what_worked else None,
        "also_worked": pattern.worked,
        "cost": {"calls": _calls(group), "seconds": _seconds(group)},
        "sentence": pattern.sentence or None,
        "rule": pattern.rule or None,
    }
