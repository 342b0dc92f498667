"""Installing our hooks in Copilot CLI. `interface.registration` says what each name is for.

The client reads every file in a folder of hooks, so ours have files of their own.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from hygiene.agents import versions
from hygiene.agents.claude import launch
from hygiene.agents.copilot import payloads, samples, storage, table
from hygiene.agents.copilot import settings as hook_settings
from hygiene.agents.fields import Json, mapping, string
from hygiene.agents.files import is_inside
from hygiene.agents.interface.registration import Hook, Release, Sample, Scope, unmatched_tools
from hygiene.text import decode

STATUS_LINE = ""
OFF_SWITCH = "disableAllHooks"
REMOVE_PLUGIN = ""
_HOW_TO_TRUST = "start `copilot` there, and when it asks, trust the folder for later sessions too"

our_hooks = hook_settings.our_hooks
hooks = hook_settings.hooks
adding = hook_settings.adding
without = hook_settings.without
meaning = hook_settings.meaning
malformed = hook_settings.malformed
sample = samples.sample
shell = launch.shell


def installed() -> Release:
    version = versions.printed_by(shutil.which("copilot"), must_say=table.NAME)  # a tool of Amazon's has that name
    return Release(table.NAME, version, "program") if version else Release(table.NAME, hook_settings.TRIED, "assumed")


def release_for_install(given: str) -> Release:
    version = versions.from_option(given, "copilot", example=hook_settings.TRIED)
    return Release(table.NAME, version, "option") if version else installed()


def settings_path(scope: Scope, root: str) -> str:
    if scope == "user":
        return os.path.join(storage.home(), "hooks", "hygiene.json")
    return os.path.join(root, ".github", "hooks", "hygiene.json" if scope == "shared" else "hygiene.local.json")


def events() -> Sequence[str]:
    return list(table.EVENTS)


def remarks(settings: Json, release: Release) -> Iterator[str]:
    if release.version < hook_settings.TRIED:
        yield f"{release} is older than any with which these hooks were tried. Run `copilot update`."
    if not _is_trusted(os.getcwd()):
        yield (
            f"{table.NAME} runs a project's hooks only in a trusted folder: {_HOW_TO_TRUST}. "
            "Hooks that are installed with --user need no trust."
        )


def problems(path: str, settings: Json, release: Release) -> Iterator[str]:
    is_users = path == settings_path("user", "")
    root = os.getcwd() if is_users else str(Path(path).parents[2])
    if not is_users and not _is_trusted(root):
        yield f"{table.NAME} does not trust {root}, and so runs no hook in {path}. To mend that, {_HOW_TO_TRUST}."
    for name in ("settings.local.json", "settings.json"):  # the first overrides the second
        file = os.path.join(root, ".github", "copilot", name)
        switch = _read(file).get(OFF_SWITCH)
        if switch:
            yield f"{file} sets `{OFF_SWITCH}`, so no hook runs. Remove that line."
        if switch is not None:
            break


def tools_left_out(hooks: Sequence[Hook]) -> list[str]:
    wanted = {event: matcher.split("|") for event, matcher in hook_settings.MATCHERS.items()}
    return unmatched_tools(hooks, wanted, _matches)


def has_plugin(settings: Json) -> bool:
    return False


def plugin() -> tuple[str, str] | None:
    return None


def receives(hook: Hook, sample: Sample) -> bool:
    return hook.event == sample.event and (not sample.tool or _matches(hook, sample.tool))


def environment(project: str, plugin: str) -> dict[str, str]:
    return {"COPILOT_CLI": "1", payloads.PROJECT_VARIABLE: project, launch.PROJECT_VARIABLE: project}


def _matches(hook: Hook, tool: str) -> bool:
    try:
        return re.fullmatch(string(hook.handler.get("matcher")) or ".*", tool) is not None
    except re.error:  # the client skips such a hook
        return False


def _is_trusted(folder: str) -> bool:
    listed = _read(os.path.join(storage.home(), "config.json")).get("trustedFolders")
    trusted = filter(None, map(string, listed if isinstance(listed, list) else ()))
    return is_inside(os.path.realpath(folder), map(os.path.realpath, trusted))


def _read(file: str) -> Json:
    """One of the client's own files, at the top of which it writes comments. Empty if it cannot be read."""
    try:
        return mapping(json.loads(re.sub(r"(?m)^\s*//.*", "", decode(Path(file).read_bytes()))))
    except (OSError, ValueError, RecursionError):
        return {}
