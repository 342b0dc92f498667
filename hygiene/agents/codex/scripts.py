"""Code mode, in which the model calls its tools from JavaScript. Only the literals in a script are read.

So a stopped step is named only if the script spells it out. One that the script builds as it runs, or one of several
that run at once, is shown as a call of `exec`, and one whose error the script catches is not shown. A stopped step
leaves only its reason in the rollout, so a denial ends with `[hygiene call ID]`, by which it counts once.
"""

import re
import shlex
from collections.abc import Callable

from hygiene import paths
from hygiene.agents import patches
from hygiene.agents.codex import table, tools
from hygiene.model import Call, Status

_STRING = r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`)"""
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_TOKEN = re.compile(rf"""(?:\b(cmd|workdir)\b|["'](cmd|workdir)["'])\s*:\s*{_STRING}|{_STRING}|[{{}}]""", re.DOTALL)
_ERROR = "Script error:\n"


class Script:
    """A script that is running, and those of its steps that have left no item yet."""

    def __init__(self, call: Call, text: str, is_note: Callable[[str], bool]) -> None:
        self.call = call
        self._steps = _steps(call, text, is_note)
        self.is_unsandboxed = tools.ESCALATED in text and has_one_step(text)
        self._is_parallel = "Promise." in text
        self._runs_tools = "exec_command" in text or table.PATCH in text

    def saw(self, ran: Call) -> None:
        self._runs_tools = True
        same = (step for step in self._steps if (step.command, set(step.paths)) == (ran.command, set(ran.paths)))
        step = next(same, None)
        if step:
            self._steps.remove(step)

    def remainder(self, header: str, output: str) -> tuple[Call, Status, str] | None:
        """The call that no item tells of, and how it ended: a step that did not run, or else the script itself.

        None if the script did nothing but run the tools that have items.
        """
        error = output.rpartition(_ERROR)[2] if header.startswith("Script failed") else ""
        status = tools.status(self.call, error, None)
        was_stopped = status in ("denied", "refused")
        if not was_stopped and not error.startswith(table.PATCH):
            return None if self._runs_tools else (self.call, tools.status(self.call, header, None), output)
        left = [step for step in self._steps if was_stopped or step.kind != "shell"]
        is_known = len(left) == 1 or (left and not self._is_parallel)
        call = left[0] if is_known else self.call
        return call._replace(id=table.stopped_call(error) or call.id), status, error


def as_one_call(call: Call, text: str, is_note: Callable[[str], bool]) -> Call:
    """For old rollouts, which have no items: a script's commands as one line, or else its patches as one."""
    commands, folders = _values("cmd", text), _values("workdir", text)
    if "exec_command" not in text or not commands:
        written = [_unquoted(token[4]) for token in _TOKEN.finditer(text) if _is_patch(token)]
        return patches.as_patch(call, "\n".join(written), is_note) if written and table.PATCH in text else call
    folders = [paths.canonical(folder, call.cwd) for folder in folders]
    if len(folders) == len(commands) and set(folders) != {call.cwd}:
        commands = [f"cd {shlex.quote(folder)}\n{line}" for folder, line in zip(folders, commands, strict=True)]
    return tools.as_shell(call._replace(unsandboxed=tools.ESCALATED in text), "\n".join(commands), "", "")


def has_one_step(text: str) -> bool:
    return len(re.findall(r"\btools\.\w+\(", text)) == 1


def polled_process(text: str) -> str:
    """The process that a script asks about; empty if there is none."""
    poll = re.search(r"""write_stdin\(\{\s*["']?session_id["']?\s*:\s*(\d+)""", text)
    return poll[1] if poll else ""


def _is_patch(token: re.Match[str]) -> bool:
    return bool(token[4]) and "*** Begin Patch" in token[4][:30]


def _steps(script: Call, text: str, is_note: Callable[[str], bool]) -> list[Call]:
    """The commands and patches that are written out in a script, in order."""
    steps = []
    options: dict[str, str] = {}
    for token in _TOKEN.finditer(text):
        if token[3]:
            options[token[1] or token[2]] = _unquoted(token[3])
        elif _is_patch(token):
            steps.append(patches.as_patch(script._replace(tool=table.PATCH), _unquoted(token[4]), is_note))
        elif token[0] == "}" and "cmd" in options:
            shell = script._replace(tool=table.SHELL)
            steps.append(tools.as_shell(shell, options["cmd"], options.get("workdir", ""), ""))
            options = {}
    return steps


def _values(key: str, text: str) -> list[str]:
    """The string literals that a script gives to one property."""
    return list(map(_unquoted, re.findall(rf"""\b{key}["']?\s*:\s*{_STRING}""", text, re.DOTALL)))


def _unquoted(literal: str) -> str:
    def unescape(found: re.Match[str]) -> str:
        return chr(int(found[1][1:], 16)) if len(found[1]) > 1 else _ESCAPES.get(found[1], found[1])

    text = re.sub(r"\\(u[0-9a-fA-F]{4}|.)", unescape, literal[1:-1], flags=re.DOTALL)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins the halves of a pair
