"""The payloads that the client sent to hooks during a session, rebuilt from its transcripts.

Each follows the client version that wrote its line. Every 2.1 release is treated as 2.1.358 behaves.

A transcript cannot supply everything, and `benchmarks/payloads.py` lists each difference from recorded payloads:

- There is no event for the client's own subagents (warm-up and compaction), for a start or exit that leaves no line,
  for InstructionsLoaded, or for a permission prompt that the person accepted.
- `context_window`, `background_tasks`, `session_crons`, `permission_suggestions`, and SessionStart's `model` and cache
  figures are absent. SessionEnd's `reason` is always `other`, and an unstated `permission_mode` is `default`.
- `duration_ms` is the time between the call's line and the result's, so it includes any wait for permission.
- `tool_input` is what the model wrote, even if another hook changed it. A subagent's `tool_response` on 2.1 is made
  from the text that the model got, and `compact_summary` is as reworded for the model.
- `prompt_id` may be absent or the previous prompt's, and CwdChanged may be absent for a `cd` that the client undid.
"""

from collections.abc import Container, Sequence

from hygiene.agents.claude.definitions import EVENTS
from hygiene.agents.claude.rebuild.moments import Moments
from hygiene.agents.claude.rebuild.records import session_lines
from hygiene.agents.claude.rebuild.session import Session
from hygiene.agents.interface.rehearsal import Moment


def rebuild(files: Sequence[str], events: Container[str] = EVENTS, copied: Container[str] = ()) -> list[Moment]:
    """One session's moments, in order. `copied` holds the `identity` of each line that another session owns."""
    moments = Moments(events)
    session = Session(moments, copied)
    for order, line in enumerate(session_lines(files)):
        session.read(order, line)
    session.close()
    return moments.in_order()
