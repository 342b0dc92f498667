"""Replay's speed and memory beside a bare `json.loads` loop, and beside ccusage and ruleprobe if they are on PATH.

python benchmarks/replay.py FOLDER_OF_TRANSCRIPTS [--mb 300] [--single] [--rounds 5]
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

from timing import BASELINE, BIN, Command, compare, scratch_home

BARE_LOOP = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in open(path, "rb"):
        try:
            json.loads(line)
        except ValueError:
            pass
"""
PEERS = {"ccusage": "claude daily --offline --json", "ruleprobe": "report --no-config --root .claude/projects"}
IDS = re.compile(rb"(toolu_|msg_|req_)\w{4}|[0-9a-f]{4}(?=[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-)")


def multiply(sample: Path, projects: Path, size: int, single: bool) -> None:
    """Copies of the Claude Code files in a sample, each with new ids so that no tool drops it as a duplicate."""
    texts = [raw for path in sorted(sample.rglob("*.jsonl")) if b'"sessionId"' in (raw := path.read_bytes())]
    if not texts:
        sys.exit(f"{sample} holds no Claude Code transcript.")
    pieces = [IDS.sub(lambda found: (found[0] if found[1] else b"") + b"\0", text).split(b"\0") for text in texts]
    for copy in count():
        for number, parts in enumerate(pieces):
            path = projects / ("one/all.jsonl" if single else f"project-{number}/{copy}.jsonl")
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                size -= file.write((b"%04x" % copy).join(parts).rstrip() + b"\n")
            if size <= 0:
                return


def peak_megabytes(argv: list[str | Path], folder: Path) -> float:
    """Of the largest process among a command and its workers, started from a process that is small itself."""
    measure = "import os, sys; print(os.wait4(os.spawnv(1, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    done = subprocess.run([sys.executable, "-c", measure, *argv], cwd=folder, capture_output=True, check=True)
    return int(done.stdout.split()[-1]) / (1024**2 if sys.platform == "darwin" else 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample", type=Path)
    parser.add_argument("--mb", type=int, default=300)
    parser.add_argument("--single", action="store_true", help="as one transcript")
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    with scratch_home() as home:
        projects = home / ".claude/projects"
        multiply(given.sample, projects, given.mb * 10**6, given.single)
        ours = [BIN / "hygiene", "replay", "--all"]
        commands = {
            "hygiene": Command(ours, cwd=home),
            "bare loop": Command([sys.executable, "-c", BARE_LOOP, projects]),
        }
        commands |= {
            name: Command([name, *args.split()], cwd=home) for name, args in PEERS.items() if shutil.which(name)
        }
        read = json.loads(subprocess.run([*ours, "--format", "json"], cwd=home, capture_output=True).stdout)["input"]
        print(f"{given.mb:,} MB, {read['files']:,} files, {read['tool_calls']:,} tool calls, {os.cpu_count()} cores")
        medians = compare(commands, given.rounds, warm_up=0)
        del medians[BASELINE]
        for name, seconds in medians.items():
            print(f"{name:<10} {seconds:6.2f} s  {seconds / medians['bare loop']:5.2f}x the bare loop")
        print(f"hygiene's largest process: {peak_megabytes(ours, home):.0f} MB")


if __name__ == "__main__":
    main()
