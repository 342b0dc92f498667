"""One pass over a session's events, keeping its failures, what the agent did about each, and what worked."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from hygiene.coffee.recurring import shapes, troubles
from hygiene.coffee.recurring.records import UNSANDBOXED, Observed, Run, Visit
from hygiene.coffee.recurring.shapes import Part
from hygiene.model import Call, Event, Prompt, Result

_PATIENCE = 12  # calls; a later success has little to do with the failure
_LONGEST_CALL = 300  # seconds; the rest was probably spent waiting for a person
_ONLY_LOOKS = re.compile(r"(?:ls|cat|grep|rg|find|head|tail|which|wc|git (?:status|log|diff|show|branch))$")


@dataclass
class _Open:
    """A failure that the agent has not yet got past."""

    index: int
    call: Call
    part: Part | None
    age: int = 0
    calls: int = 0  # of the detour so far
    seconds: float = 0.0
    since: list[Call] = field(default_factory=list)  # what was done that could have helped

    @property
    def step(self) -> str:
        """The latest of those. They are parsed only now, since most failures are never got past."""
        return next(filter(None, (_step(call, shapes.parts_in(call)) for call in reversed(self.since))), "")


@dataclass
class _Agent:
    busy_since: float = 0.0
    open: list[_Open] = field(default_factory=list)

    def grow_older(self) -> None:
        for failure in self.open:
            failure.age += 1
        self.open = [failure for failure in self.open if failure.age <= _PATIENCE]


class Collector:
    """Give `see` each event of a session in order. `observed` can be pickled.

    A `sparing` one parses a line only around a failure. The calls that worked go to `worked`, and not to its runs.
    """

    def __init__(self, sparing: bool = False) -> None:
        self._sparing = sparing
        self.worked: list[Call] = []
        self.observed = Observed(failures=[], runs=[], visits=[])
        self._agents: dict[tuple[str, str], _Agent] = defaultdict(_Agent)
        self._visited: set[tuple[str, str]] = set()

    def see(self, event: Event, project: str = "") -> None:
        if isinstance(event, Prompt):
            self._agents[event.session, event.agent] = _Agent(busy_since=event.time)
        elif isinstance(event, Result) and event.call.id:
            call = event.call
            if (call.session, project) not in self._visited:
                self._visited.add((call.session, project))
                self.observed.visits.append(Visit(call.session, call.time, project))
            self._see_result(event, project)

    def _see_result(self, result: Result, project: str) -> None:
        call = result.call
        agent = self._agents[call.session, call.agent]
        began, agent.busy_since = agent.busy_since or call.time, result.time
        is_uneventful = result.status == "ok" and call.kind != "shell" and not agent.open
        if is_uneventful or result.status not in ("ok", "error", "pending"):
            return
        seconds = min(max(0, result.time - began), _LONGEST_CALL)
        trouble = troubles.of(result)
        if result.status == "pending" and not trouble:  # nothing shows that it worked
            return
        if agent.open:
            agent.grow_older()
        if trouble:
            agent.open.append(_Open(len(self.observed.failures), call, trouble.part))
            self.observed.failures.append(troubles.as_failure(result, project, trouble, seconds))
            return
        if call.kind == "shell" and self._sparing:
            self.worked.append(call)
        elif shapes.parts_in(call):
            self.observed.runs.append(run_of(call, result.time, project))
        if agent.open:
            self._follow_up(agent, call, seconds)

    def _follow_up(self, agent: _Agent, call: Call, seconds: float) -> None:
        """A call worked. It ends the failures that it tried again, or else may be a detour of the latest."""
        remaining = []
        for earlier in agent.open:
            failure = self.observed.failures[earlier.index]
            then, step = _way_past(earlier, call)
            if then:
                self.observed.failures[earlier.index] = failure._replace(
                    then=then,
                    step=step,
                    calls=failure.calls + earlier.calls,
                    seconds=round(failure.seconds + earlier.seconds, 1),
                )
            else:
                remaining.append(earlier)
        concerned = [earlier for earlier in remaining if _concerns(earlier.call, call)]
        for earlier in concerned:
            earlier.since.append(call)
        if concerned and len(remaining) == len(agent.open):  # charged once, however many failures are open
            concerned[-1].calls += 1
            concerned[-1].seconds += seconds
        agent.open = remaining


def run_of(call: Call, time: float, project: str) -> Run:
    return Run(call.id, time, project, tuple(dict.fromkeys(part.shape for part in shapes.parts_in(call))))


def _way_past(earlier: _Open, call: Call) -> tuple[str, str]:
    """How a call that worked got past a failure, and by which step; empty if it is no new try."""
    failed = earlier.part
    if failed:
        parts = shapes.parts_in(call) if shapes.may_try_again(failed, call.command) else ()
        retry = next((part for part in parts if shapes.same_purpose(failed, part)), None)
        if retry is None:
            return "", ""
        if retry.shape != failed.shape:
            return "instead", retry.shape
        if retry.args != failed.args:
            return "changed", ""
        step = _step(call, parts[: parts.index(retry)]) if call.command != earlier.call.command else ""
        step = step or earlier.step
        if call.unsandboxed and not earlier.call.unsandboxed:
            return "unsandboxed after" if step else UNSANDBOXED, step  # with a step between, either may have helped
        if step:
            return "after", step
        return "again" if call.command == earlier.call.command else "retried", ""
    if call.kind == "shell" or call.tool != earlier.call.tool:
        return "", ""
    if call.path != earlier.call.path:
        return ("changed", "") if call.kind == "read" and earlier.age <= 2 else ("", "")
    return ("after", earlier.step) if earlier.step else ("retried", "")


def _concerns(failed: Call, call: Call) -> bool:
    if failed.kind == "shell":
        return call.kind == "shell"
    return bool(failed.path) and call.path == failed.path


def _step(call: Call, parts: tuple[Part, ...]) -> str:
    """The name of what a call did, unless it was a command that only looked."""
    if call.kind != "shell":
        return call.tool
    return next((part.shape for part in parts if not part.minor and not _ONLY_LOOKS.search(part.shape)), "")
