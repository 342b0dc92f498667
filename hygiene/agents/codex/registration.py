"""Installing our hooks in Codex. `interface.registration` says what each name is for."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence

from hygiene.agents import versions
from hygiene.agents.claude import settings as layout
from hygiene.agents.codex import samples, storage, table, trust
from hygiene.agents.fields import Json
from hygiene.agents.interface.registration import (
    Hook,
    Release,
    Sample,
    Scope,
    Version,
    names_our_program,
    unmatched_tools,
)

STATUS_LINE = ""
OFF_SWITCH = ""  # it is in config.toml, which `problems` reads
REMOVE_PLUGIN = ""

_TRIED: Version = (0, 177, 3)
_TIMEOUT_SECONDS = 30
_TOOLS = {table.SHELL: (table.SHELL,), table.PATCH: (table.PATCH, "Write", "Edit")}  # and what matches each
_MISSING = (
    '{"systemMessage": "hygiene-hook did not start, so nothing is being checked. '
    'Install hygiene and run hygiene doctor, or switch its hooks off with /hooks."}'
)

# The file is laid out as Claude Code's is. New hooks go last, since trust is tied to a hook's position.
hooks = layout.hooks
adding = layout.adding
meaning = layout.meaning
malformed = layout.malformed
sample = samples.sample


def installed() -> Release:
    version = versions.printed_by(shutil.which("codex"))
    return Release(table.NAME, version, "program") if version else Release(table.NAME, _TRIED, "assumed")


def release_for_install(given: str) -> Release:
    version = versions.from_option(given, "codex", example=_TRIED)
    return Release(table.NAME, version, "option") if version else installed()


def settings_path(scope: Scope, root: str) -> str:
    """A project has one file only."""
    return os.path.join(storage.home() if scope == "user" else os.path.join(root, ".codex"), "hooks.json")


def events() -> Sequence[str]:
    return list(table.EVENTS)


def our_hooks(program: str, version: Version = _TRIED) -> list[Hook]:
    """`program` is shell text."""
    made = []
    for name, event in table.EVENTS.items():
        timeout = trust.LONGEST_AT_END if name == "SessionEnd" else _TIMEOUT_SECONDS  # more draws a warning
        handler = {"type": "command", "command": _line(program, name, sys.platform == "win32"), "timeout": timeout}
        made.append(Hook(name, {"matcher": "|".join(_TOOLS)} if event in ("Call", "Result") else {}, handler))
    return made


def _line(program: str, event: str, for_powershell: bool) -> str:
    """Whatever becomes of the program, the line exits 0, because an exit 2 would block the tool."""
    command = f"{program} --client codex"
    if for_powershell:
        return f"{command} ; exit 0"
    return f"{command} || echo '{_MISSING}'" if event == "SessionStart" else f"{command} || true"


# What a shared file holds, on whichever system it was written.
SHARED_COMMANDS = frozenset(_line("hygiene-hook", name, form) for name in table.EVENTS for form in (False, True))


def without(settings: Json, unwanted: Callable[[Hook], bool]) -> Json:
    """A group that comes before someone else's is left empty. If theirs moved up, Codex would stop running it."""
    result = layout.without(settings, unwanted)
    for event in result.get("hooks", {}):
        groups = settings["hooks"][event]
        if not isinstance(groups, list):
            continue
        kept: list[Json] = []
        is_before_others = False
        for group in reversed(groups):
            rest = layout.without({"hooks": {event: [group]}}, unwanted).get("hooks", {})
            is_before_others |= not all(map(names_our_program, hooks({"hooks": rest})))
            if rest or is_before_others:
                kept.insert(0, rest[event][0] if rest else {"hooks": []})
        result["hooks"][event] = kept
    return result


def remarks(settings: Json, release: Release) -> Iterator[str]:
    yield f"Codex runs no new or changed hook until you trust it, which hygiene leaves to you. {trust.HOW}"
    if release.version[:2] < _TRIED[:2]:
        yield f"These hooks were tried with Codex 0.177. {release} may skip some of them: update it."


def problems(path: str, settings: Json, release: Release) -> Iterator[str]:
    return trust.problems(path, settings, names_our_program)


def tools_left_out(hooks: Sequence[Hook]) -> list[str]:
    return unmatched_tools(hooks, dict.fromkeys(("PreToolUse", "PostToolUse"), _TOOLS), _matches)


def has_plugin(settings: Json) -> bool:
    return False


def plugin() -> tuple[str, str] | None:
    return None


def receives(hook: Hook, sample: Sample) -> bool:
    return hook.event == sample.event and (not sample.tool or _matches(hook, sample.tool))


def environment(project: str, plugin: str) -> dict[str, str]:
    return {}


def shell(command: str) -> list[str]:
    """The person's own shell."""
    if sys.platform == "win32":
        return [shutil.which("pwsh") or "powershell", "-NoProfile", "-Command", command]
    return [os.environ.get("SHELL") or "/bin/sh", "-c", command]


def _matches(hook: Hook, tool: str) -> bool:
    """Plain names must match whole. Anything else is a regular expression."""
    matcher = str(hook.group.get("matcher") or "*")
    pattern = f"^(?:{matcher})$" if re.fullmatch(r"[\w|]+", matcher) else matcher
    try:
        return matcher == "*" or any(re.search(pattern, name) for name in _TOOLS[tool])
    except re.error:
        return False
