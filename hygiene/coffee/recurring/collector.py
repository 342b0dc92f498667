"""One pass over a session's events, keeping its failures, what the agent did about each, and what worked."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from hygiene import paths
from hygiene.checks.tool_error import CLOSED_PIPE
from hygiene.coffee.recurring import errors, shapes, stand_ins
from hygiene.coffee.recurring.causes import NO_SUCH_PATH, cause_of
from hygiene.coffee.recurring.records import UNSANDBOXED, Failure, Observed, Run, Visit
from hygiene.coffee.recurring.shapes import Part
from hygiene.model import Call, Event, Prompt, Result
from hygiene.store.redact import redact, safe_excerpt

_PATIENCE = 12  # calls; a later success has little to do with the failure
_LONGEST_CALL = 300  # seconds; the rest was probably spent waiting for a person
_EXAMPLE = 100
_WORD = re.compile(r"""[^\s'"=:@;]{4,}""")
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
        return next(filter(None, (_step(call, _parts(call)) for call in reversed(self.since))), "")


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
        trouble = _shell_trouble(result) if call.kind == "shell" else _tool_trouble(result)
        if result.status == "pending" and not trouble:  # nothing shows that it worked
            return
        if agent.open:
            agent.grow_older()
        if trouble:
            agent.open.append(_Open(len(self.observed.failures), call, trouble.part))
            self.observed.failures.append(_failure(result, project, trouble, seconds))
            return
        if call.kind == "shell" and self._sparing:
            self.worked.append(call)
        elif _parts(call):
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


def _parts(call: Call) -> tuple[Part, ...]:
    return shapes.parts_of(call.command, call.dialect) if call.kind == "shell" else ()


def run_of(call: Call, time: float, project: str) -> Run:
    return Run(call.id, time, project, tuple(dict.fromkeys(part.shape for part in _parts(call))))


class _Trouble(NamedTuple):
    part: Part | None  # the command to blame
    shape: str
    error: str  # in its general form
    line: str = ""  # as it was printed


def _tool_trouble(result: Result) -> _Trouble | None:
    if result.status != "error":
        return None
    line = errors.of_tool(errors.ends_of(result.output))
    return _Trouble(part=None, shape="", error=errors.general_form(line) or "no message", line=line)


def _shell_trouble(result: Result) -> _Trouble | None:
    failed = result.status == "error"
    if result.exit_code in CLOSED_PIPE:
        return None
    line = "" if failed else errors.printed_anyway(result.output)
    if not (failed or line):
        return None
    output = errors.ends_of(result.output)
    if errors.gives_a_verdict(output, result.exit_code):
        return None
    line = line or errors.of_command(output)
    parts = _parts(result.call)
    if result.status == "ok" and not result.excused and all(part.proved for part in parts):
        return None
    if parts and not line and errors.found_nothing(parts[-1].shape, result.exit_code):
        return None
    part = shapes.blamed(parts, line, output)
    if errors.is_doing_its_job(part.shape if part else "", line, result.exit_code):
        return None
    shape = shapes.failing_shape(part, line) if part else ""
    if not line:
        return _Trouble(part, shape, "no message" if result.exit_code is None else f"exit code {result.exit_code}")
    operands = part.operands - set(shape.split()) if part else ()
    return _Trouble(part, shape, errors.general_form(line, operands, _secrets_in(result.call.command, line)), line)


def _secrets_in(command: str, error: str) -> list[str]:
    """An error may repeat a secret without the words that gave it away in the command."""
    head = command[:2_000]
    repeated = [word for word in _WORD.findall(head) if word in error]
    redacted = redact(head) if repeated else ""
    return [word for word in repeated if word not in redacted]


def _failure(result: Result, project: str, trouble: _Trouble, seconds: float) -> Failure:
    call = result.call
    file = (paths.relative(call.path, call.cwd) or call.path) if call.path else ""
    other = ""
    if trouble.part:
        other = stand_ins.answered_by(trouble.part, _parts(call), trouble.error, errors.ends_of(result.output))
    return Failure(
        id=call.id,
        time=result.time,
        session=call.session,
        project=project,
        tool=_tool_name(call.tool),
        command=trouble.shape,
        error=trouble.error,
        example=safe_excerpt(call.command if call.kind == "shell" else file, _EXAMPLE),
        masked=result.status != "error",
        seconds=round(seconds, 1),
        answered_by=other,
        missing=_missing(call, trouble) if cause_of(trouble.error) is NO_SUCH_PATH else "",
    )


def _missing(call: Call, trouble: _Trouble) -> str:
    """The path that a call did not find, from its folder. Empty if that is not plain, or it lies elsewhere."""
    named = [call.path]
    if trouble.part:
        words = re.split(r"""[\s'"`:]+""", trouble.line)
        named = [operand for operand in trouble.part.operands if operand in words]
    elif not call.path:
        named = [trouble.line.partition("exist: ")[2].partition(". ")[0]]
    if len(named) != 1 or not named[0] or "cd " in call.command:
        return ""
    inside = paths.relative(paths.canonical(named[0], call.cwd), call.cwd)
    return safe_excerpt(inside or "", 2 * _EXAMPLE)


@lru_cache(maxsize=256)
def _tool_name(tool: str) -> str:
    return safe_excerpt(tool, _EXAMPLE)


def _way_past(earlier: _Open, call: Call) -> tuple[str, str]:
    """How a call that worked got past a failure, and by which step; empty if it is no new try."""
    failed = earlier.part
    if failed:
        parts = _parts(call) if shapes.may_try_again(failed, call.command) else ()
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
