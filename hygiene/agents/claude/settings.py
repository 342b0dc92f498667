"""The hooks in Claude Code's settings: finding ours, adding them and taking them out."""

import json
import sys
from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any, NamedTuple

from hygiene.agents.claude import table
from hygiene.agents.fields import Json
from hygiene.agents.interface.registration import Hook, Version

OLDEST: Version = (1, 0, 128)
USUAL: Version = (2, 0, 77)  # knows every event that we cannot do without
_MODERN: Version = (2, 1, 0)  # has async hooks, and skips an event that it does not know
_SHARED_PROGRAM = "hygiene-hook"  # only a file that a team shares names it with no folder
_TIMEOUT_SECONDS = 30
_MISSING = (
    '{"systemMessage": "hygiene-hook did not start, so nothing is being checked. '
    'Install hygiene and run hygiene doctor, or remove its entries with /hooks."}'
)


class _Event(NamedTuple):
    matcher: str = ""
    since: Version = OLDEST  # the earliest release in which it was seen to work
    needs_answer: bool = True


EVENTS = {
    "SessionStart": _Event(),
    "UserPromptSubmit": _Event(needs_answer=False),
    "PreToolUse": _Event(table.matcher("shell", "write", "edit") + "|" + table.WORKTREE_EXIT),
    "PostToolUse": _Event(table.matcher("shell", "write", "edit", "read")),
    "PostToolUseFailure": _Event(since=USUAL),
    # In print mode the client does not wait for an async hook, so these three must not be one.
    "Stop": _Event(),
    "SubagentStop": _Event(),
    "SessionEnd": _Event(),
}
# A file that names one of these opens a dialog at every start of an older client, which a teammate may have.
_PERSONAL_EVENTS = {"PreSkillShellCommand": _Event(since=(2, 1, 332))}


def our_hooks(program: str, version: Version = USUAL) -> list[Hook]:
    """`program` is shell text."""
    line = _windows_line if sys.platform == "win32" else _posix_line
    made = []
    events = EVENTS if program == _SHARED_PROGRAM else EVENTS | _PERSONAL_EVENTS
    for name, event in events.items():
        if version >= event.since:
            handler: Json = {"type": "command", "command": line(program, name), "timeout": _TIMEOUT_SECONDS}
            if not event.needs_answer and version >= _MODERN:
                handler["async"] = True
            made.append(Hook(name, {"matcher": event.matcher} if event.matcher else {}, handler))
    return made


def _posix_line(program: str, event: str) -> str:
    """Whatever becomes of the program, the line exits 0, because an exit 2 would block the tool."""
    return f"{program} || echo '{_MISSING}'" if event == "SessionStart" else f"{program} || true"


def _windows_line(program: str, event: str) -> str:
    """As `_posix_line`, for Git Bash and PowerShell alike: the client picks one each time, and 5.1 has no `||`.

    The two share no conditional. But nothing can block a session's start, so there the client may report the failure.
    """
    return program if event == "SessionStart" else f"{program} ; exit 0"


# What a shared file holds, on whichever system it was written.
SHARED_COMMANDS = frozenset(line(_SHARED_PROGRAM, event) for line in (_posix_line, _windows_line) for event in EVENTS)


def needs_git_bash(hook: Hook) -> bool:
    """Whether it is a line of ours in a form that PowerShell cannot run."""
    program, has_or, _ = hook.command.partition(" || ")
    return bool(has_or) and _SHARED_PROGRAM in program


def hooks(settings: Json) -> Iterator[Hook]:
    for event, groups in settings.get("hooks", {}).items():
        for group in filter(_is_group, groups if isinstance(groups, list) else ()):
            for handler in group["hooks"]:
                yield Hook(event, {key: value for key, value in group.items() if key != "hooks"}, handler)


def without(settings: Json, unwanted: Callable[[Hook], bool]) -> Json:
    """A group or an event goes too, but only if this is what emptied it."""
    result = deepcopy(settings)
    for hook in filter(unwanted, hooks(settings)):
        groups = result["hooks"][hook.event]
        group = next(g for g in filter(_is_group, groups) if hook in hooks({"hooks": {hook.event: [g]}}))
        group["hooks"].remove(hook.handler)
        if not group["hooks"]:
            groups.remove(group)
        if not groups:
            del result["hooks"][hook.event]
        if not result["hooks"]:
            del result["hooks"]
    return result


def adding(settings: Json, wanted: list[Hook]) -> Json:
    """Each in a group of its own, unless it is there already."""
    result = deepcopy(settings)
    for hook in wanted:
        if hook not in hooks(result):
            result.setdefault("hooks", {}).setdefault(hook.event, []).append({**hook.group, "hooks": [hook.handler]})
    return result


def meaning(settings: Json) -> object:
    listed = sorted(json.dumps(hook, sort_keys=True) for hook in hooks(settings))
    rest = without(settings, lambda hook: True)
    rest["hooks"] = {event: groups for event, groups in rest.get("hooks", {}).items() if groups}
    return rest, listed


def malformed(settings: Json) -> str:
    by_event = settings.get("hooks", {})
    if not isinstance(by_event, dict):
        return "has a `hooks` that is not an object"
    for event in EVENTS:
        if not isinstance(by_event.get(event, []), list):
            return f"has a `hooks.{event}` that is not a list"
    return ""


def fatal_events(settings: Json, version: Version) -> list[str]:
    """The events in a file that make this client ignore all of its hooks, and say nothing."""
    known = {"Notification", "PreCompact", *(name for name, event in EVENTS.items() if version >= event.since)}
    if version >= (2, 0):
        known |= {"PermissionRequest", "SubagentStart"}
    return [] if version >= _MODERN else [name for name in settings.get("hooks", {}) if name not in known]


def fatal_entries(settings: Json, version: Version) -> Iterator[str]:
    """What is wrong with entries that make this client ignore all of a file's hooks. Only the usual slips."""
    if "statusLine" in settings and not isinstance(settings["statusLine"], dict):
        yield "`statusLine` is not an object"
    permissions = settings.get("permissions")
    for key in ("allow", "ask", "deny") if isinstance(permissions, dict) else ():
        if not isinstance(settings["permissions"].get(key, []), list):
            yield f"`permissions.{key}` is not a list"
    if version < _MODERN:  # later ones skip only the hook that is wrong
        for event, groups in settings.get("hooks", {}).items():
            for index, group in enumerate(groups if isinstance(groups, list) else [groups]):
                flaw = _flaw(group)
                if flaw:
                    yield f"`hooks.{event}[{index}]` {flaw}"


def _flaw(group: Any) -> str:
    if not _is_group(group):
        return "has no `hooks` list"
    if not isinstance(group.get("matcher", ""), str):
        return "has a `matcher` that is not a string"
    for handler in group["hooks"]:
        if not isinstance(handler, dict) or handler.get("type") not in ("command", "prompt", "agent"):
            return "has a hook without a `type` that this version knows"
        key = "command" if handler["type"] == "command" else "prompt"
        if not isinstance(handler.get(key), str):
            return f"has a hook without a `{key}`"
        if not isinstance(handler.get("timeout", 1), int | float):
            return "has a `timeout` that is not a number"
    return ""


def has_plugin(settings: Json) -> bool:
    enabled = settings.get("enabledPlugins")
    return isinstance(enabled, dict) and any(on and name.startswith("hygiene@") for name, on in enabled.items())


def _is_group(group: object) -> bool:
    return isinstance(group, dict) and isinstance(group.get("hooks"), list)
