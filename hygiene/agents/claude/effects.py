"""What the client does with a hook's exit status and output, and who gets to see it.

This follows Claude Code 2.1, whichever version recorded the session. A run has fired if it said anything or blocked, so
`{}` and a bare `allow` are silent.
"""

import json
import re
from typing import Any

from hygiene.agents.interface.rehearsal import Effect

_TAKES_PLAIN = ("SessionStart", "UserPromptSubmit")
_TAKES_CONTEXT = (*_TAKES_PLAIN, "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "SubagentStart")
_BLOCK_REACHES_MODEL = (
    *("PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "Stop", "SubagentStop"),
)
_CAN_BLOCK = (*_BLOCK_REACHES_MODEL, "UserPromptSubmit", "PreCompact")
# Python, the shell and common tools exit 2 when a script is missing or broken. That blocks, but is no warning.
_BROKEN_SCRIPT = re.compile(
    r"(?i).{0,300}python[\w.]*: can't open file "
    r"|.{0,300}?: (?:-c: )?(?:line )?\d+: (?:(?:cannot|can't) open |syntax error|bad substitution|(?:cd|\.|\[|test): )"
    r"|(?:e?grep|awk|sed|ls|jq): .*No such file or directory\)?$"
)


def effect(event: str, status: int, stdout: str, stderr: str, background: bool = False) -> Effect:
    stdout, stderr = stdout.strip(), stderr.strip()
    if status == 2:
        if _BROKEN_SCRIPT.match(stderr):
            return Effect(blocked=event in _CAN_BLOCK, error=f"exit 2: {stderr}")
        if background:
            return Effect(stderr, unseen="an async hook cannot block")
        return _block(event, stderr or "(exit 2, with no reason given)")
    answer = _parsed(stdout)
    if answer is not None:
        found = _answered(event, answer)
        if background and found.text:
            return Effect(found.text, model=True)
        if found.text or found.error or not status:  # a JSON answer counts even with exit 1
            return found
    if status:
        return Effect(error=f"exit {status}: {stderr or stdout}".removesuffix(": "))
    if stdout and event in _TAKES_PLAIN:
        return Effect(stdout, model=True)
    if stdout:
        return Effect(stdout, unseen="broken JSON" if stdout.startswith("{") else "plain output")
    return Effect(stderr, unseen="stderr with exit 0") if stderr else Effect()


def _parsed(stdout: str) -> dict[str, Any] | None:
    try:
        return json.loads(stdout) if stdout.startswith("{") else None
    except (ValueError, RecursionError):
        return None


def _block(event: str, reason: str) -> Effect:
    return Effect(reason, model=event in _BLOCK_REACHES_MODEL, person=True, blocked=event in _CAN_BLOCK)


def _answered(event: str, answer: dict[str, Any]) -> Effect:
    specific = answer.get("hookSpecificOutput") or {}
    if not isinstance(specific, dict) or (specific and specific.get("hookEventName") != event):
        return Effect(error=f'the client drops a hookSpecificOutput that lacks "hookEventName": "{event}"')
    parts = []
    decision = specific.get("permissionDecision") if event == "PreToolUse" else None
    request = specific.get("decision") if event == "PermissionRequest" else None
    if decision in ("deny", "ask"):
        reason = str(specific.get("permissionDecisionReason") or f"({decision})")
        parts.append(Effect(reason, model=decision == "deny", person=True, blocked=True))
    elif isinstance(request, dict) and request.get("behavior") == "deny":
        parts.append(_block(event, str(request.get("message") or "(deny)")))
    elif answer.get("decision") == "block":
        parts.append(_block(event, str(answer.get("reason") or "(block)")))
    if answer.get("continue") is False:
        parts.append(Effect(str(answer.get("stopReason") or "(stop)"), person=True, blocked=True))
    context, message = specific.get("additionalContext"), answer.get("systemMessage")
    if context:
        taken = event in _TAKES_CONTEXT
        parts.append(Effect(str(context), model=taken, unseen="" if taken else "context that this event does not take"))
    if message:
        parts.append(Effect(str(message), person=True))
    if not parts:
        stray = next((answer[key] for key in ("additionalContext", "message", "warning") if answer.get(key)), None)
        return Effect(str(stray), unseen="a JSON field that the client does not read") if stray else Effect()
    model, person = any(part.model for part in parts), any(part.person for part in parts)
    text = "\n".join(dict.fromkeys(part.text for part in parts))
    unseen = "" if model or person else parts[0].unseen
    return Effect(text, model=model, person=person, blocked=any(part.blocked for part in parts), unseen=unseen)
