"""Timing of whole processes, shared by the benchmarks.

Commands take turns, so that a busy moment slows them all alike. Compare the ratios, not the times.
"""

import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

BIN = Path(sys.executable).parent
BASELINE = "empty Python start"


class Command(NamedTuple):
    argv: Sequence[str | Path]
    stdin: bytes | Callable[[int], bytes] = b""  # a function is given the number of the round
    cwd: Path | None = None
    env: Mapping[str, str] | None = None  # added to this process's


@contextmanager
def scratch_home() -> Iterator[Path]:
    """Point this process and its children at an empty home, so that nothing touches the real `~/.claude`."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        (home / ".claude").mkdir()
        (home / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.invalid\n")
        os.environ.update(HOME=str(home), USERPROFILE=str(home), CLAUDE_CONFIG_DIR=str(home / ".claude"))
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        try:
            yield home
        finally:
            os.environ.clear()
            os.environ.update(before)


def once(command: Command, number: int = 0) -> float:
    """Seconds from start to exit. A command that fails is not timed."""
    stdin = command.stdin(number) if callable(command.stdin) else command.stdin
    env = {**os.environ, **(command.env or {})}
    began = time.perf_counter()
    done = subprocess.run(command.argv, input=stdin, cwd=command.cwd, env=env, capture_output=True)
    seconds = time.perf_counter() - began
    if done.returncode:
        sys.exit(f"{command.argv} exited with {done.returncode}: {done.stderr.decode(errors='replace')}")
    return seconds


def compare(commands: Mapping[str, Command], rounds: int = 40, warm_up: int = 2) -> dict[str, float]:
    """Each command's median seconds, with those of an empty Python start under `BASELINE`."""
    everyone = {BASELINE: Command([sys.executable, "-c", "pass"]), **commands}
    times = [{name: once(command, number) for name, command in everyone.items()} for number in range(warm_up + rounds)]
    return {name: statistics.median(turn[name] for turn in times[warm_up:]) for name in everyone}


def show(medians: Mapping[str, float]) -> None:
    width = max(map(len, medians))
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name, seconds in medians.items():
        print(f"{name:<{width}}  {seconds * 1000:7.1f} ms  {seconds / medians[BASELINE]:5.2f}x")
