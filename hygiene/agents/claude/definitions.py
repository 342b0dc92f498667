"""The hooks that a Claude Code settings file or a plugin defines, for replay."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from hygiene.agents.claude import lookup, matchers
from hygiene.agents.interface.rehearsal import DEFAULT_TIMEOUT, Hook
from hygiene.model import InputError

EVENTS: tuple[str, ...] = (
    *("PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "UserPromptSubmit"),
    *("SessionStart", "SessionEnd", "Stop", "SubagentStart", "SubagentStop", "PreCompact", "PostCompact", "CwdChanged"),
)

validate = matchers.validate


def settings_files(root: str) -> list[str]:
    """In a home folder, the user's file is also the project's."""
    return list(dict.fromkeys(lookup.settings_path(scope, root) for scope in ("user", "shared", "local")))


def defined(settings: object, path: str, events: Sequence[str], timeout: float | None) -> list[Hook]:
    table = settings.get("hooks") if isinstance(settings, dict) else None
    if not isinstance(table, dict):
        raise InputError(f'{path} has no "hooks" object. Name a Claude Code settings file or a plugin\'s hooks.json.')
    return [
        _hook(path, event, matcher, handler, timeout)
        for event, groups in table.items()
        if event in events or not events
        for matcher, handler in _handlers(f"{path}: hooks.{event}", groups)
    ]


def _handlers(where: str, groups: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    shape = f'{where} must be a list of {{"matcher": "…", "hooks": [{{"type": "command", "command": "…"}}]}}.'
    for group in groups if isinstance(groups, list) else [None]:
        fields = group if isinstance(group, dict) else {}
        matcher, handlers = fields.get("matcher") or "", fields.get("hooks")
        if not isinstance(handlers, list) or not isinstance(matcher, str):
            raise InputError(shape)
        for handler in handlers:
            if not isinstance(handler, dict) or not isinstance(handler.get("args", []), list):
                raise InputError(shape)
            if handler.get("type", "command") == "command" and not isinstance(handler.get("command"), str):
                raise InputError(shape)
            yield matcher, handler


def _event_meant(event: str) -> str:
    import difflib

    known = {name.lower(): name for name in EVENTS}
    close = difflib.get_close_matches(event.lower(), known, 1, 0.88)
    return known[close[0]] if close else ""


def _unknown_event(event: str) -> str:
    meant = _event_meant(event)
    if meant:
        return (
            f"{meant} is probably misspelt. The client skips an event that it does not know, and before 2.1 "
            "it then ignores every hook in the file."
        )
    return f"The event {event} cannot be rebuilt from transcripts."


def _hook(path: str, event: str, matcher: str, handler: dict[str, Any], timeout: float | None) -> Hook:
    kind, condition, own = handler.get("type", "command"), str(handler.get("if") or ""), handler.get("timeout")
    skipped, is_void = "", False
    try:
        matchers.validate(matcher, condition)
    except InputError as error:
        skipped, is_void = str(error), True
    if kind != "command":
        skipped = f"Its type is {kind}; only commands are replayed."
    elif event not in EVENTS:
        skipped, is_void = _unknown_event(event), bool(_event_meant(event))
    folder = os.path.dirname(os.path.abspath(path))
    return Hook(
        command=str(handler.get("command") or handler.get("url") or handler.get("prompt") or kind),
        client="claude",
        events=(event,),
        matcher=matcher,
        condition=condition,
        timeout=timeout or (own if isinstance(own, int | float) and own > 0 else DEFAULT_TIMEOUT),
        args=tuple(map(str, handler["args"])) if "args" in handler else None,
        background=bool(handler.get("async")),
        fails_closed=handler.get("onFailure") == "block",
        source=path,
        plugin=os.path.dirname(folder) if os.path.basename(path) == "hooks.json" else "",
        skipped=skipped,
        is_void=is_void,
    )
