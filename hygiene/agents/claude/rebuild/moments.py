"""The moments that have been rebuilt so far, each at its place in the session."""

from collections.abc import Container
from typing import NamedTuple

from hygiene.agents.claude import subagents
from hygiene.agents.claude.rebuild.records import Line
from hygiene.agents.fields import Json, string
from hygiene.agents.interface.rehearsal import Moment


class Place(NamedTuple):
    """A point in the session. An event that is known only from later lines is still filed at its own point."""

    order: int = 0
    line: Line = Line(time=0, record={}, file="", start=0, end=0)
    cwd: str = ""
    branch: str = ""
    prompt_id: str = ""
    before: tuple[str, int] = ("", 0)  # the session's own file, and its size before the line
    after: tuple[str, int] = ("", 0)

    def moved_to(self, order: int, line: Line) -> "Place":
        """The next line's place. What that line does not say stays as it was."""
        is_subagents = subagents.of_file(line.file)
        return Place(
            order=order,
            line=line,
            cwd=string(line.record.get("cwd")) or self.cwd,
            branch=string(line.record.get("gitBranch")) or self.branch,
            prompt_id=string(line.record.get("promptId")) or self.prompt_id,
            before=self.after if is_subagents else (line.file, line.start),
            after=self.after if is_subagents else (line.file, line.end),
        )


class Moments:
    """Only those of the wanted events are kept. A later line may still change or withdraw one."""

    def __init__(self, events: Container[str]) -> None:
        self._events = events
        self._found: dict[tuple[str, str], tuple[int, Moment]] = {}  # with its place's order, by event and id

    def add(self, event: str, fields: Json, at: Place, id: str = "", after: bool = False) -> str:
        """Returns the id, which by default is the line's. With `after`, the hook sees the line in the transcript."""
        id = id or string(at.line.record.get("uuid")) or f"line-{at.order}"
        if event not in self._events:
            return id
        payload = {"cwd": at.cwd}
        if at.prompt_id:
            payload["prompt_id"] = at.prompt_id
        has_own_file = event == "SubagentStop" and subagents.of_file(at.line.file)
        moment = Moment(
            event=event,
            id=id,
            time=at.line.time,
            cwd=at.cwd,
            branch=at.branch,
            payload={**payload, "hook_event_name": event, **fields},
            transcript=at.after if after else at.before,
            agent_transcript=(at.line.file, at.line.end) if has_own_file else None,
            is_before_call=event == "PreToolUse",
        )
        self._found[event, id] = at.order, moment
        return id

    def payload(self, event: str, id: str) -> Json:
        """Empty if there is no such moment."""
        return self._found[event, id][1].payload if (event, id) in self._found else {}

    def withdraw(self, event: str, id: str) -> None:
        self._found.pop((event, id), None)

    def in_order(self) -> list[Moment]:
        return [moment for _, moment in sorted(self._found.values(), key=lambda entry: entry[0])]
