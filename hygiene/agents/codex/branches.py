"""Which branch a session is on. A rollout records only the one on which it began."""

import re

from hygiene.model import Result

_MAY_SWITCH = re.compile(
    r"\b(?:git|gh pr)\b[^\n;&|]{0,200}? (?:switch|checkout(?![^\n;&|]* -- )|branch -[mM])(?![\w-])"
)
_SWITCHED = re.compile(r"(?m)^(?:Switched to (?:a new |and reset )?branch|Already on) '(\S+)'")
_ELSEWHERE = re.compile(r"\b(?:cd|pushd)\s| -C ")


def after(result: Result, branch: str, folder: str) -> str:
    """The branch of the session's `folder` once a call has ended. Empty is unknown."""
    command = result.call.command
    switches = _MAY_SWITCH.findall(command)
    if not switches or result.never_ran:
        return branch
    named = _SWITCHED.findall(result.output)
    is_here = result.call.cwd == folder and not _ELSEWHERE.search(command)
    return named[-1] if is_here and len(named) == len(switches) else ""
