"""What went wrong in one call, and the redacted record that is kept of it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from hygiene import paths
from hygiene.checks.tool_error import CLOSED_PIPE
from hygiene.coffee.recurring import errors, shapes, stand_ins
from hygiene.coffee.recurring.causes import NO_SUCH_PATH, cause_of
from hygiene.coffee.recurring.records import Failure
from hygiene.coffee.recurring.shapes import Part
from hygiene.model import Call, Result
from hygiene.store.redact import redact, safe_excerpt

_EXAMPLE = 100
_WORD = re.compile(r"""[^\s'"=:@;]{4,}""")


class Trouble(NamedTuple):
    part: Part | None  # the command to blame
    shape: str
    error: str  # in its general form
    line: str = ""  # as it was printed
    secrets: Sequence[str] = ()  # the command's, which that line repeats


def of(result: Result) -> Trouble | None:
    """None if the call worked, or was a test or a search that gave its answer."""
    return _shell_trouble(result) if result.call.kind == "shell" else _tool_trouble(result)


def _tool_trouble(result: Result) -> Trouble | None:
    if result.status != "error":
        return None
    line = errors.of_tool(errors.ends_of(result.output))
    return Trouble(part=None, shape="", error=errors.general_form(line) or "no message", line=line)


def _shell_trouble(result: Result) -> Trouble | None:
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
    parts = shapes.parts_in(result.call)
    if result.status == "ok" and not result.excused and all(part.proved for part in parts):
        return None
    if parts and not line and errors.found_nothing(parts[-1].shape, result.exit_code):
        return None
    part = shapes.blamed(parts, line, output)
    if errors.is_doing_its_job(part.shape if part else "", line, result.exit_code):
        return None
    shape = shapes.failing_shape(part, line) if part else ""
    if not line:
        return Trouble(part, shape, "no message" if result.exit_code is None else f"exit code {result.exit_code}")
    operands = part.operands - set(shape.split()) if part else ()
    secrets = _secrets_in(result.call.command, line)
    return Trouble(part, shape, errors.general_form(line, operands, secrets), line, secrets)


def _secrets_in(command: str, error: str) -> list[str]:
    """An error may repeat a secret without the words that gave it away in the command."""
    head = command[:2_000]
    repeated = [word for word in _WORD.findall(head) if word in error]
    redacted = redact(head) if repeated else ""
    return [word for word in repeated if word not in redacted]


def as_failure(result: Result, project: str, trouble: Trouble, seconds: float) -> Failure:
    call = result.call
    file = (paths.relative(call.path, call.cwd) or call.path) if call.path else ""
    other = ""
    if trouble.part:
        other = stand_ins.answered_by(trouble.part, shapes.parts_in(call), trouble.error, errors.ends_of(result.output))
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


def _missing(call: Call, trouble: Trouble) -> str:
    """The path that a call did not find, from its folder. Empty if that is not plain, or it lies elsewhere."""
    named = [call.path]
    if trouble.part:
        words = re.split(r"""[\s'"`:]+""", trouble.line)
        named = [operand for operand in trouble.part.operands if operand in words and operand not in trouble.secrets]
    elif not call.path:
        named = [trouble.line.partition("exist: ")[2].partition(". ")[0]]
    if len(named) != 1 or not named[0] or "cd " in call.command:
        return ""
    inside = paths.relative(paths.canonical(named[0], call.cwd), call.cwd)
    return safe_excerpt(inside or "", 2 * _EXAMPLE)


@lru_cache(maxsize=256)
def _tool_name(tool: str) -> str:
    return safe_excerpt(tool, _EXAMPLE)
