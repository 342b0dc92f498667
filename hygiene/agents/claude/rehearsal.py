"""Running other people's hooks as Claude Code would. `interface.rehearsal` says what each name is for."""

import os
import re
from collections.abc import Container, Sequence

from hygiene import places
from hygiene.agents.claude import effects, launch, matchers, mistakes, table
from hygiene.agents.claude.rebuild import rebuild, records
from hygiene.agents.claude.recording import Recording
from hygiene.agents.fields import Json
from hygiene.agents.interface.rehearsal import Hook, Moment
from hygiene.model import Call

FOLDER = launch.FOLDER
VARIABLE_PREFIX = "CLAUDE"
PROJECT_VARIABLE = launch.PROJECT_VARIABLE
CONFIG_VARIABLE = places.CONFIG_VARIABLE
PLUGIN_VARIABLE = launch.PLUGIN_VARIABLE
HOW_TO_BE_HEARD = "Print JSON with hookSpecificOutput.additionalContext for the model, or systemMessage for the person."

effect = effects.effect
input_mistake = mistakes.input_mistake
matcher_mistake = mistakes.matcher_mistake
matches = matchers.matches
transcript_lines = records.raw_lines
shell = launch.shell


def event_name(event: str, failed: bool = False) -> str:
    if event == "Result" and failed:
        return "PostToolUseFailure"
    return next(name for name, becomes in table.EVENTS.items() if becomes == event)


def input_of(call: Call) -> Json:
    if call.kind == "shell":
        return {"command": call.command}
    old, new = "\n".join(edit.old for edit in call.edits), "\n".join(edit.new for edit in call.edits)
    text = {"content": new} if call.kind == "write" else {"old_string": old, "new_string": new}
    return {"file_path": call.path, **(text if call.edits else {})}


def is_about_input(event: str) -> bool:
    return table.EVENTS.get(event) in ("Call", "Result", "Prompt")


def moments(files: Sequence[str], events: Container[str], copied: Container[str]) -> list[Moment]:
    return rebuild(files, events, copied)


def line_ids(files: Sequence[str]) -> set[str]:
    return {records.identity(line.record) for line in records.session_lines(files)} - {""}


def subject(moment: Moment) -> str | None:
    return matchers.subject(moment.payload)


def accepts(hook: Hook, moment: Moment, project: str) -> bool:
    if moment.event not in hook.events:
        return False
    names = [subject(moment)]
    if moment.is_before_call and names == [table.WATCHER]:
        names.append("Bash")  # the client shows its command to the hooks for Bash too, but not its result
    is_matched = any(matches(hook.matcher, name) for name in names)
    return is_matched and matchers.passes(hook.condition, moment.payload, project)


def about(moment: Moment) -> str:
    given = moment.payload.get("tool_input", {})
    detail = given.get("command") or moment.payload.get("prompt")
    return str(detail or f"{subject(moment) or moment.event} {given.get('file_path', '')}")


def transcript_folder(config: str, project: str) -> str:
    return os.path.join(config, "projects", places.project_slug(project))


def transcript_files(folder: str, session: str, moment: Moment) -> list[tuple[str, str, int]]:
    files = [(os.path.join(folder, f"{session}.jsonl"), *moment.transcript)]
    if moment.agent_transcript:
        name = os.path.basename(moment.agent_transcript[0]).removesuffix(".gz")
        files.append((os.path.join(folder, session, "subagents", name), *moment.agent_transcript))
    return files


def in_session(lines: str, session: str) -> str:
    return re.sub(r'("sessionId": ?")[^"]*', rf"\g<1>{session}", lines)


def run_fields(session: str, cwd: str, transcripts: Sequence[str]) -> dict[str, str]:
    named = dict(zip(("transcript_path", "agent_transcript_path"), transcripts, strict=False))
    return {"session_id": session, **named, "cwd": cwd}


def environment(config: str, project: str, session: str, plugin: str) -> dict[str, str]:
    variables = {CONFIG_VARIABLE: config, PROJECT_VARIABLE: project, "CLAUDE_CODE_SESSION_ID": session}
    if plugin:
        data = os.path.join(config, "plugin-data")
        os.makedirs(data, exist_ok=True)
        variables |= {PLUGIN_VARIABLE: plugin, "CLAUDE_PLUGIN_DATA": data}
    return variables


def recording(session: str, cwd: str, time: float) -> Recording:
    return Recording(session, cwd, time)
