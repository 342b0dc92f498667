"""Stops a shell command that would destroy something that cannot be had back, and says what.

It reads the line without running it, and asks git what would be lost: `git restore` on an unchanged file passes, and
`rm -rf src` over uncommitted work does not. It guards against accidents. It is not a sandbox.
"""

from collections.abc import Iterator

from hygiene import wake
from hygiene.checks.context import Context
from hygiene.checks.destructive import rulebook
from hygiene.model import Call, Event, Finding, Result
from hygiene.text import excerpt

NAME = "destructive"


def check(event: Event, context: Context) -> Iterator[Finding]:
    if isinstance(event, Result) and event.created and context.workspace:
        context.workspace.note_made(event.call.path)
    if not (isinstance(event, Call) and event.command):
        return
    settings = context.settings.guard
    if not wake.wakes(event.command, rulebook.wake_table(settings.rules), event.dialect):
        return
    from hygiene.checks.destructive.verdict import judge

    verdict = judge(event, settings, context.workspace)
    if verdict.stops:
        first = verdict.stops[0]
        details = {
            "parts": [{"rule": p.rule, "text": p.text, "lost": p.lost, "decided": p.decided} for p in verdict.stops]
        }
        message = f"`{excerpt(first.text, 200)}`: {first.lost}"
        yield Finding(NAME, event.id, event.session, event.time, message, first.decided, first.rule, "", details)
