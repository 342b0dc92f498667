"""A tool call failed through the agent's own mistake.

Fires on a failed edit or write, and on a shell exit other than 0 and 1. Exit 1 counts only when the shell itself
reports a syntax error, a missing command or a refused permission, as PowerShell and zsh do.

Stays silent on a closed pipe, a refusal, an interrupt, a blocked command and the echo of a parallel call's failure.
A shell failure with no exit code is undecided: it is counted apart, and is not a bean.
"""

import re
from collections.abc import Iterator

from hygiene.checks import Check, On
from hygiene.model import Event, Finding, Result
from hygiene.text import ends, excerpt, plain

NAME = "tool-error"

CLOSED_PIPE = (141, -13)
_EXITS = {
    124: "timed out",
    126: "permission denied",
    127: "command not found",
    137: "killed",
    143: "killed",
    9009: "command not found",
}
_FILE_CAUSES = (
    ("several matches", ("matches of the string", "multiple matches")),
    ("not found", ("string to replace not found", "string not found", "failed to find", "no match", "an exact match")),
    ("not read", ("has not been read",)),
    ("changed since read", ("modified since", "unexpectedly modified")),
    ("no change", ("no changes to make", "match exactly")),
    ("no such file", ("does not exist", "no such file", "enoent")),
    ("permission denied", ("permission denied", "eacces", "eperm", "read-only")),
    ("bad input", ("inputvalidationerror", "invalid patch", "invalid hunk")),
)
# Only a line that the shell signs is its own report; a test that prints "permission denied" is not.
_SIGNED = r"(?m)^(?:(?:\S{0,80}[/\\])?-?(?:ba|z|da|k|fi)?sh(?:\.exe)?|\(eval\)|eval):(.{0,400})"
_SHELL_SAYS = (
    ("command not found", r"command not found|: not found$|unknown command|^\d+: no such file or directory: \.{0,2}/"),
    ("permission denied", r"permission denied|operation not permitted"),
    (
        "syntax error",
        r"syntax error|parse error|unexpected eof|unmatched |bad substitution|bad pattern|bad math"
        r"|not a valid identifier|ambiguous redirect",
    ),
)
_WINDOWS_SAYS = (
    (
        "command not found",
        r"CommandNotFoundException|is not recognized as (?:(?:a|the) name of a cmdlet|an internal or external)",
    ),
    (
        "syntax error",
        r"(?m)^\s{0,8}(?:\+ CategoryInfo\s{1,20}: )?ParserError:|is not a valid statement separator"
        r"|^The syntax of the command is incorrect|was unexpected at this time\.|^The string is missing the terminator",
    ),
    (
        "permission denied",
        r"(?m)CategoryInfo\s{1,20}: (?:PermissionDenied|SecurityError)|running scripts is disabled on this system"
        r"|^Access is denied\.|^(?:\w{1,20}-\w{1,30} ?:|\s{1,8}\|) Access to the path .{0,400} is denied",
    ),
)


def check(event: Event, context: object) -> Iterator[Finding]:
    if not isinstance(event, Result) or event.status != "error":
        return
    call, code = event.call, event.exit_code
    if call.kind in ("edit", "write"):
        cause = _file_cause(event.output)
        yield _finding(event, f"{call.kind}_fail", cause, f"{call.tool} failed on {call.path or 'a file'}: {cause}")
    elif call.kind == "shell" and code is None:
        message = f"{call.tool} failed with no exit code: {excerpt(call.command, 80)}"
        yield _finding(event, "bash_fail", "no exit code", message)._replace(decided=False)
    elif call.kind == "shell" and code and code not in CLOSED_PIPE:
        said = _shell_report(event.output)
        if said or code != 1:
            cause = _EXITS.get(code) or said or "exit code"
            why = "" if cause == "exit code" else f" ({cause})"
            yield _finding(event, "bash_fail", cause, f"{call.tool} exited {code}{why}: {excerpt(call.command, 80)}")


def _finding(result: Result, kind: str, cause: str, message: str) -> Finding:
    details = {"tool": result.call.tool, "cause": cause, "exit_code": result.exit_code}
    return Finding(
        NAME,
        result.id,
        result.session,
        result.time,
        message,
        kind=kind,
        subject=result.call.path,
        details=details,
        action="record",
    )


def _file_cause(output: str) -> str:
    # The rest of the message quotes the edit, which may hold any words at all.
    head = output.lstrip()[:300].partition("\n")[0].lower()
    return next((cause for cause, signs in _FILE_CAUSES if any(sign in head for sign in signs)), "other")


def _shell_report(output: str) -> str:
    text = plain(ends(output))
    for line in re.findall(_SIGNED, text):
        for cause, pattern in _SHELL_SAYS:
            if re.search(pattern, line.lower()):
                return cause
    return next((cause for cause, pattern in _WINDOWS_SAYS if re.search(pattern, text)), "")


CHECK = Check(
    NAME,
    check,
    on=[On(Result, kinds=["shell", "edit", "write"], states=["failed"])],
    parts=("coffee", "tool-errors"),
    bean="mistake",
    rank=3,
)
