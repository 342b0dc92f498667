"""The log of stopped lines, and the record of which one-time allowances have been used."""

import json
import os
from typing import Any

from hygiene import places
from hygiene.store.sessions import make_private_folder

_MAX_BYTES = 2_000_000  # then the log is set aside, in place of the one before


def _log() -> str:
    return os.path.join(places.state_dir(), "stops-1.jsonl")  # the number is the format's version


def append(record: dict[str, Any]) -> None:
    make_private_folder(places.state_dir())
    with open(os.open(_log(), os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "ab") as file:
        file.write(b"\n" + json.dumps(record).encode())  # a line cut short by a full disk spoils only itself
        full = file.tell() > _MAX_BYTES
    if full:
        os.replace(_log(), _log() + ".old")


def records() -> list[dict[str, Any]]:
    """Oldest first."""
    found = []
    for path in filter(os.path.exists, (_log() + ".old", _log())):
        with open(path, "rb") as file:
            for line in file:
                try:
                    record = json.loads(line)
                except ValueError:
                    continue
                if isinstance(record, dict) and record.keys() >= {
                    "id",
                    "time",
                    "project",
                    "command",
                    "parts",
                    "action",
                }:
                    found.append(record)
    return found


def _marker(allowance: str) -> str:
    return os.path.join(places.state_dir(), "used-1", allowance.encode("utf-8", "replace").hex()[:200])


def is_used(allowance: str) -> bool:
    return os.path.exists(_marker(allowance))


def use(allowance: str) -> bool:
    """True for exactly one caller."""
    try:
        make_private_folder(os.path.dirname(_marker(allowance)))
        os.close(os.open(_marker(allowance), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    except OSError:
        return False
    return True
