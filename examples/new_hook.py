#!/usr/bin/env python3
"""A PostToolUse hook that warns, once a session, when a commit leaves HANDOFF.md too long.

This is old_hook.py, mended: a quiet commit counts unless its output shows a failure.
"""

import json
import os
import re
import sys
import tempfile
from pathlib import Path

NOTE = "HANDOFF.md"
MAX_LINES = 400
SUMMARY = ("files changed", "file changed", "]")
FAILURE = (
    "nothing to commit",
    "nothing added to commit",
    "no changes added to commit",
    "error:",
    "fatal:",
    "aborting commit",
)


def committed(command, response):
    if "git commit" not in command:
        return False
    if "exit_code" in response:  # Claude Code sends none
        return response["exit_code"] == 0
    output = f"{response.get('stdout', '')}\n{response.get('stderr', '')}".lower()
    if any(sign in output for sign in SUMMARY):
        return True
    quiet = re.search(r"\s(-[a-z]*q[a-z]*|--quiet)\b", command.partition("git commit")[2])
    return bool(quiet) and not any(sign in output for sign in FAILURE)


def main():
    payload = json.load(sys.stdin)
    command = payload.get("tool_input", {}).get("command")
    response = payload.get("tool_response")
    if not command or not isinstance(response, dict) or not committed(command, response):
        return
    note = Path(os.environ.get("CLAUDE_PROJECT_DIR", "."), NOTE)
    lines = len(note.read_bytes().splitlines()) if note.is_file() else 0
    marker = Path(tempfile.gettempdir(), f"handoff-size-{payload['session_id']}")
    if lines <= MAX_LINES or marker.exists():
        return
    marker.touch()
    warning = f"[handoff-size] {NOTE} has {lines} lines (limit {MAX_LINES}). Move old sections to the archive."
    print(json.dumps({"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": warning}}))


if __name__ == "__main__":
    main()
