"""What the guard adds to a shell call, in a small repository and in one of 50,000 files.

    python benchmarks/guard.py [--peer 'seatbelt hook']

A peer is any other PreToolUse hook. The commands are only judged, never run.
"""

import argparse
import json
import shlex
import subprocess
from pathlib import Path

from timing import BIN, Command, compare, scratch_home, show

CALLS = {
    "ordinary": "python -m pytest -q 2>&1 | tail -20",
    "parsed, no git": "rm -rf node_modules && npm install",
    "git, passes": "git restore README.md",
    "git, stops": "git reset --hard",
    "files, stops": "rm -rf src",
}


def repository(folder: Path, files: int) -> Path:
    for number in range(files):
        file = folder / "src" / f"part{number // 100}" / f"file{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"NUMBER = {number}\n")
    (folder / "README.md").write_text("A project.\n")
    for args in (["init", "-q"], ["add", "-A"], ["-c", "gc.auto=0", "commit", "-qm", "First"], ["status", "-s"]):
        subprocess.run(["git", *args], cwd=folder, check=True, capture_output=True)
    (folder / "src/part0/file0.py").write_text("Not committed.\n")
    return folder


def payload(command: str, folder: Path) -> bytes:
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "call"}
    session = {"session_id": "timing", "transcript_path": "", "cwd": str(folder), "permission_mode": "default"}
    return json.dumps({"hook_event_name": "PreToolUse", **session, **call}).encode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", help="another hook's command line")
    parser.add_argument("--rounds", type=int, default=25)
    parser.add_argument("--files", type=int, nargs="+", default=[20, 50_000])
    args = parser.parse_args()
    with scratch_home() as home:
        for files in args.files:
            folder = repository(home / f"project{files}", files)
            commands = {}
            for name, line in CALLS.items():
                stdin = payload(line, folder)
                said = subprocess.run([BIN / "hygiene-hook"], input=stdin, cwd=folder, capture_output=True).stdout
                assert (b'"deny"' in said) == name.endswith("stops") and b"systemMessage" not in said, said
                commands[name] = Command([BIN / "hygiene-hook"], stdin, folder)
            if args.peer:
                commands["peer"] = Command(shlex.split(args.peer), payload(CALLS["git, stops"], folder), folder)
            print(f"\n{files:,} files")
            show(compare(commands, args.rounds))


if __name__ == "__main__":
    main()
