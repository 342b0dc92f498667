#!/usr/bin/env python3
"""A PostToolUse hook that warns, once a session, when a commit leaves HANDOFF.md too long.

It takes git's summary line as the sign of a commit. `git commit -q` prints none, so it all but never fires.
new_hook.py is the same script with that mended.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

NOTE = "HANDOFF.md"
MAX_LINES = 400


def committed(command, response):
    output = f"{response.get('stdout', '')}\n{response.get('stderr', '')}".lower()
    return "git commit" in command and any(sign in output for sign in ("files changed", "file changed", "]"))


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
