"""A client's version: as its program prints it, or as the user gave it."""

import re
import subprocess

from hygiene.agents.interface.registration import Version
from hygiene.model import InputError


def parse(text: str) -> Version:
    """Empty if the text holds none."""
    found = re.search(r"(\d+)\.(\d+)\.(\d+)", text)
    return tuple(map(int, found.groups())) if found else ()


def printed_by(program: str | None, must_say: str = "") -> Version:
    """Empty if there is no such program, or it fails. `must_say` tells it from another program of the same name."""
    if not program:
        return ()
    try:
        done = subprocess.run([program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return ()
    answer = done.stdout.decode(errors="replace")
    return parse(answer) if done.returncode == 0 and must_say in answer else ()


def from_option(given: str, program: str, example: Version) -> Version:
    """Empty if `--client-version` was not given."""
    version = parse(given)
    if given and not version:
        number = ".".join(map(str, example))
        raise InputError(
            f"--client-version must be as `{program} --version` prints it, such as {number}, not {given!r}."
        )
    return version
