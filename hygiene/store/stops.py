"""The log of stopped lines, and the record of which one-time allowances have been used."""

import contextlib
import json
import os
from typing import Any

from hygiene import places
from hygiene.store.sessions import make_private_folder

_MAX_BYTES = 2_000_000  # then the log is set aside, in place of the one before
_NEEDED = {"id", "time", "project", "command", "parts", "action"}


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
    """Oldest first, and each once."""
    found = {}
    for path in filter(os.path.exists, (_log() + ".old", _log())):
        with open(path, "rb") as file:
            for line in file:
                try:
                    record = json.loads(line)
                except ValueError:
                    continue
                if isinstance(record, dict) and record.keys() >= _NEEDED:
                    found[str(record["id"])] = record
    return list(found.values())


def _marker(*names: str) -> str:
    return os.path.join(
        places.state_dir(), "used-1", *("x" + name.encode(errors="replace").hex()[-200:] for name in names)
    )


def is_used(allowance: str, call: str = "") -> bool:
    """By any call but this one. Installed twice, the hook runs twice for one call."""
    return os.path.exists(_marker(allowance)) and not (call and os.path.isdir(_marker(allowance, call)))


def use(allowance: str, call: str) -> bool:
    """True for exactly one call. A folder is renamed into place, so the use and its call appear at once."""
    draft = f"{_marker(allowance)}.{os.getpid()}"
    mark = os.path.join(draft, os.path.basename(_marker(allowance, call)))
    try:
        make_private_folder(mark)
        os.rename(draft, _marker(allowance))
    except OSError:
        with contextlib.suppress(OSError):
            os.removedirs(mark)
        return bool(call) and os.path.isdir(_marker(allowance, call))
    return True
