"""Installing our hooks in Gemini CLI. `interface.registration` says what each name is for."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence

from hygiene.agents import versions
from hygiene.agents.claude import settings as layout  # Gemini CLI lays its hooks out as Claude Code does
from hygiene.agents.fields import Json, field
from hygiene.agents.gemini import samples, storage, table, trust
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
OFF_SWITCH = ""  # it is nested, so `remarks` and `problems` tell of it
REMOVE_PLUGIN = ""

_TRIED: Version = (0, 72, 0)
_HOOK_NAME = "hygiene"
_TIMEOUT_MS = 30_000
_TOOLS = {
    "BeforeTool": table.tools_of("shell", "write", "edit"),
    "AfterTool": table.tools_of("shell", "write", "edit", "read"),
}

hooks = layout.hooks
adding = layout.adding
without = layout.without
meaning = layout.meaning
sample = samples.sample


def installed() -> Release:
    version = versions.printed_by(shutil.which("gemini"))
    return Release(table.NAME, version, "program") if version else Release(table.NAME, _TRIED, "assumed")


def release_for_install(given: str) -> Release:
    version = versions.from_option(given, "gemini", example=_TRIED)
    return Release(table.NAME, version, "option") if version else installed()


def settings_path(scope: Scope, root: str) -> str:
    """A project has one file, which is the team's if git tracks it."""
    return os.path.join(storage.home() if scope == "user" else os.path.join(root, ".gemini"), "settings.json")


def events() -> Sequence[str]:
    return list(table.EVENTS)


def our_hooks(program: str, version: Version = _TRIED) -> list[Hook]:
    """The line exits 0, since a missing program would deny every call. Windows PowerShell has no `||`."""
    command = f"{program} --client gemini ; exit 0"
    handler = {"name": _HOOK_NAME, "type": "command", "command": command, "timeout": _TIMEOUT_MS}
    # A matcher is a regular expression, which matches anywhere in a tool's name.
    groups = {event: {"matcher": f"^({'|'.join(tools)})$"} for event, tools in _TOOLS.items()}
    return [Hook(event, groups.get(event, {}), dict(handler)) for event in table.EVENTS]


def malformed(settings: Json) -> str:
    by_event = settings.get("hooks", {})
    if not isinstance(by_event, dict):
        return "has a `hooks` that is not an object"
    wrong = [event for event in table.EVENTS if not isinstance(by_event.get(event, []), list)]
    return f"has a `hooks.{wrong[0]}` that is not a list" if wrong else ""


def remarks(settings: Json, release: Release) -> Iterator[str]:
    if release.version < _TRIED:
        yield f"{release} is older than any with which these hooks were tried. Update it if they stay silent."
    yield from _switched_off("The file", settings)
    yield from _untrusted(os.getcwd())


def problems(path: str, settings: Json, release: Release) -> Iterator[str]:
    yield from _switched_off(path, settings)
    if any(map(names_our_program, hooks(settings))):
        is_users = path == settings_path("user", "")
        yield from _untrusted(os.getcwd() if is_users else os.path.dirname(os.path.dirname(path)))


def _switched_off(where: str, settings: Json) -> Iterator[str]:
    if field(settings, "hooksConfig", "enabled") is False:
        yield f"{where} sets `hooksConfig.enabled` to false, so no hook runs until you remove that."
    disabled = field(settings, "hooksConfig", "disabled")
    for name in map(str, disabled if isinstance(disabled, list) else ()):
        if name == _HOOK_NAME or "hygiene-hook" in name:
            yield f"{where} lists `{name}` in `hooksConfig.disabled`, so our hooks do not run until you remove that."


def _untrusted(folder: str) -> Iterator[str]:
    if trust.is_withheld(folder):
        yield (
            f"{table.NAME} runs no hook in {folder} until you trust that folder. "
            "Start `gemini` there and answer its question, or use its `/permissions` command."
        )


def tools_left_out(hooks: Sequence[Hook]) -> list[str]:
    return unmatched_tools(hooks, _TOOLS, _matches)


def has_plugin(settings: Json) -> bool:
    return False


def plugin() -> tuple[str, str] | None:
    return None


def receives(hook: Hook, sample: Sample) -> bool:
    return hook.event == sample.event and (not sample.tool or _matches(hook, sample.tool))


def environment(project: str, plugin: str) -> dict[str, str]:
    return {"GEMINI_PROJECT_DIR": project, "CLAUDE_PROJECT_DIR": project, "GEMINI_SESSION_ID": samples.SESSION}


def shell(command: str) -> list[str]:
    if sys.platform == "win32":
        return [shutil.which("pwsh") or "powershell.exe", "-NoProfile", "-NonInteractive", "-Command", command]
    return ["bash", "-c", command]


def _matches(hook: Hook, tool: str) -> bool:
    matcher = str(hook.group.get("matcher") or "").strip()
    try:
        return matcher == "*" or re.search(matcher, tool) is not None
    except re.error:
        return matcher == tool
