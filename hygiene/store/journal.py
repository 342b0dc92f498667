"""The hooks' own log: what they saw, what they said, and what went wrong. One JSON record a line."""

import json
import os
from collections.abc import Iterator
from typing import Any

from hygiene import places
from hygiene.store.sessions import make_private_folder

FORMAT_VERSION = 1
_ROTATE_BYTES = 4 * 1024**2


def file() -> str:
    return os.path.join(places.state_dir(), "hooks.jsonl")


def append(record: dict[str, Any]) -> None:
    """One write in append mode, so that parallel hooks never mix their lines."""
    make_private_folder(places.state_dir())
    with open(os.open(file(), os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "r+b", buffering=0) as log:
        size = log.seek(0, os.SEEK_END)
        log.seek(max(size - 1, 0))
        gap = b"" if log.read(1) in (b"", b"\n") else b"\n"  # closes a line that a crash cut short
        log.write(gap + json.dumps({"v": FORMAT_VERSION, **record}).encode() + b"\n")
    if size > _ROTATE_BYTES and os.path.getsize(file()) > _ROTATE_BYTES:
        os.replace(file(), file() + ".1")


def records() -> Iterator[dict[str, Any]]:
    """Oldest first. The fields are listed in docs/formats.md."""
    for path in filter(os.path.isfile, (file() + ".1", file())):
        with open(path, "rb") as log:
            for line in log:
                try:
                    record = json.loads(line)
                except ValueError:
                    continue
                if isinstance(record, dict) and isinstance(record.get("time"), int | float):
                    yield record
