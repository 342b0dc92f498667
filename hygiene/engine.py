"""Runs checks over events, and warns once. Live hooks and replay both come through here."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from hygiene import checks
from hygiene.checks.context import Context
from hygiene.model import Event, Finding

Check = Callable[[Event, Context], Iterable[Finding]]
_BATCH = 256  # a check that takes many events in a row stays in the processor's caches


def findings(events: Iterable[Event], context: Context, names: Iterable[str]) -> Iterator[Finding]:
    """What the named checks find, apart from those that the settings switch off."""
    on = checks.switched_on(context.settings.off)
    active: list[Check] = [checks.load(name).check for name in names if name in on]
    waiting = iter(events)
    while batch := list(islice(waiting, _BATCH)):
        for check in active:
            for event in batch:
                yield from check(event, context)


def once_key(finding: Finding) -> tuple[str, ...]:
    """Within a session, findings with the same key are one warning."""
    occasion = "" if finding.check == "note-size" else finding.id
    return finding.check, finding.kind, finding.subject, occasion


def once(found: Iterable[Finding]) -> list[Finding]:
    """The first of each warning, in time order. An undecided finding does not use a warning up."""
    kept: dict[tuple[str, ...], Finding] = {}
    for finding in sorted(found, key=lambda f: (not f.decided, *_order(f))):
        kept.setdefault((finding.session, *once_key(finding)), finding)
    return sorted(kept.values(), key=_order)


def _order(finding: Finding) -> tuple[float, str, str, str, str]:
    return finding.time, finding.session, finding.id, finding.check, finding.subject
