"""What Codex's tool calls ask for, and what their output says of how they ended."""

import json
import re
import shlex
from typing import Any

from hygiene import paths
from hygiene.agents.fields import as_text, field
from hygiene.model import Call, Dialect, Status

_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,10})", re.MULTILINE)
RUNNING = re.compile(r"^Process running with session ID (\d+)", re.MULTILINE)
ESCALATED = "require_escalated"  # of a command's `sandbox_permissions`
BLOCKED = "blocked by PreToolUse hook: "
_NOT_RUN: tuple[tuple[str, Status], ...] = (
    (rf"^[\w ]{{1,30}} {BLOCKED}", "denied"),  # first, since a hook's reason may hold any words
    (r"rejected by user", "refused"),
    (r"aborted by user|^aborted", "interrupted"),
    (r"blocked by (?:policy|PreToolUse)|rejected: |Rejected\(", "denied"),
    (r"^(?:\w+ (?:verification )?failed|failed to |execution error|Script failed|unsupported call)", "error"),
)


def json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text) if text.startswith("{") else None
    except (ValueError, RecursionError):
        return {}
    return value or {}


def as_shell(call: Call, command: Any, folder: str, shell: str) -> Call:
    if isinstance(command, list):
        words = list(map(str, command))
        wrapped = len(words) >= 3 and words[-2].lower() in ("-c", "-lc", "-command", "/c")
        shell, command = (words[0], words[-1]) if wrapped else ("sh", shlex.join(words))
    name = re.split(r"[\\/]", shell.lower())[-1].removesuffix(".exe")
    on_windows = not name and paths.is_windows(call.cwd)
    dialect: Dialect = "powershell" if on_windows or name in ("powershell", "pwsh") else "bash"
    call = call._replace(kind="shell", command=as_text(command), cwd=paths.canonical(folder, call.cwd))
    return call._replace(dialect="cmd" if name == "cmd" else dialect)


def split_output(content: Any) -> tuple[str, str, int | None]:
    """The client's own header, the command's output, and the exit code."""
    text = as_text(field(content, "content") or content)
    record = json_object(text)
    code = field(record, "metadata", "exit_code")
    if isinstance(code, int):
        return "", as_text(record.get("output")), code
    if text.startswith("Command: "):  # some versions first repeat the command, which may hold any words
        text = text[text.find("\nChunk ID: ") + 1 :]
    header, marker, output = text.partition("Output:\n")
    exited = _EXIT.search(header[:2000])
    return header[:2000], output if marker else text, int(exited[1]) if exited else None


def unwrapped(header: str, output: str) -> tuple[str, str, int | None]:
    """As `split_output`, for a script that printed a command's whole record. Any other leaves its status unknown."""
    record = json_object(output.lstrip())
    code = record.get("exit_code")
    if "chunk_id" not in record:
        return header, output, None
    if isinstance(code, int):
        return "", as_text(record.get("output")), code
    return f"Process running with session ID {record.get('session_id')}", as_text(record.get("output")), None


def is_unsandboxed(given: Any) -> bool:
    return field(given, "sandbox_permissions") == ESCALATED or field(given, "with_escalated_permissions") is True


def status(call: Call, header: str, code: int | None) -> Status:
    if code is not None:
        return "error" if code and call.kind != "other" else "ok"
    unfinished: Status = "pending" if call.kind == "shell" else "ok"
    return next((status for pattern, status in _NOT_RUN if re.search(pattern, header[:300])), unfinished)


def typed(message: str) -> str:
    """What the person wrote. An editor puts its open tabs before it."""
    return message.rpartition("## My request for Codex:")[2].strip()
