"""Whether the client would hand a payload to a hook: the group's `matcher` and the handler's `if`."""

import re
from functools import cache
from typing import Any

from hygiene import paths
from hygiene.config import globs
from hygiene.model import InputError
from hygiene.shell.written import simple_commands

_MATCHED_FIELD = {
    **dict.fromkeys(("PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure"), "tool_name"),
    **dict.fromkeys(("SubagentStart", "SubagentStop"), "agent_type"),
    **dict.fromkeys(("PreCompact", "PostCompact"), "trigger"),
    "SessionStart": "source",
    "SessionEnd": "reason",
}
_RULE = re.compile(r"([\w*-]+)(?:\((.*)\))?", re.DOTALL)
_SAME_RULES = {"Edit": ("Write", "MultiEdit", "NotebookEdit"), "Agent": ("Task",), "Task": ("Agent",)}


def validate(matcher: str, condition: str = "") -> None:
    try:
        _pattern(matcher)
    except re.error as error:
        raise InputError(f"The matcher {matcher!r} is not a regular expression: {error.msg}.") from None
    if condition and not _RULE.fullmatch(condition.strip()):
        raise InputError(f"The filter {condition!r} is not a permission rule, such as 'Bash(git commit *)'.")


def subject(payload: dict[str, Any]) -> str | None:
    """The value that a matcher is tried on. None where the event takes no matcher."""
    value = payload.get(_MATCHED_FIELD.get(payload["hook_event_name"], ""))
    return value if isinstance(value, str) else None


def matches(matcher: str, value: str | None) -> bool:
    return value is None or _pattern(matcher).search(value) is not None


def passes(condition: str, payload: dict[str, Any], project: str) -> bool:
    """An `if` is a permission rule. It sees the commands on a line, but not through `git -C`, paths or `bash -c`."""
    rule = _RULE.fullmatch(condition.strip())
    if not rule:
        return True
    tool, given, wanted = payload.get("tool_name", ""), payload.get("tool_input", {}), rule[2]
    is_its_tool = _wild(rule[1], tool) or tool in _SAME_RULES.get(rule[1], ()) or tool.startswith(f"{rule[1]}__")
    if not tool or not is_its_tool:
        return False
    if not wanted or wanted == "*":
        return True
    if "command" in given:
        wanted = re.sub(r":\*$", " *", wanted)
        commands = simple_commands(str(given["command"]))
        return any(_wild(wanted, command) or command == wanted.removesuffix(" *") for command in commands)
    path = given.get("file_path") or given.get("notebook_path") or given.get("path")
    if path:
        path = paths.canonical(str(path), payload["cwd"])
        if wanted.startswith("~/"):
            return globs.matches(f"**/{wanted[2:]}", path)
        inside = None if wanted.startswith("//") else paths.relative(path, paths.canonical(project))
        return globs.matches(wanted, inside or path)
    if wanted.startswith("domain:"):
        host = re.match(r"\w+://(?:[^/@]*@)?([^/:?#]+)", str(given.get("url", "")))
        return host is not None and _wild(wanted.removeprefix("domain:"), host[1])
    return any(_wild(wanted, str(given[key])) for key in ("subagent_type", "skill") if key in given)


@cache
def _pattern(matcher: str) -> re.Pattern[str]:
    if matcher in ("", "*"):
        return re.compile("")
    if re.fullmatch(r"[\w|, -]+", matcher):
        names = [name.strip() for name in re.split(r"[|,]", matcher)]
        if "Agent" in names or "Task" in names:  # one tool, renamed
            names += ["Agent", "Task"]
        return re.compile(rf"\A(?:{'|'.join(names)})\Z")
    return re.compile(matcher)


def _wild(pattern: str, text: str) -> bool:
    return re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), text, re.DOTALL) is not None
