"""Which release of Claude Code this machine has."""

import glob
import os
import re
import shutil

from hygiene import places
from hygiene.agents import versions
from hygiene.agents.claude.settings import USUAL
from hygiene.agents.claude.table import NAME
from hygiene.agents.interface.registration import Release, Version

_TAIL_BYTES = 1024**2


def installed() -> Release:
    """An editor's extension brings a client that is not on PATH, but its transcripts name its version."""
    version = _asked()
    if version:
        return Release(NAME, version, "program")
    version = _last_used()
    if version:
        return Release(NAME, version, "transcript")
    return Release(NAME, USUAL, "assumed")


def _asked() -> Version:
    usual_places = (os.path.expanduser("~/.local/bin"), os.path.join(places.config_dir(), "local"))
    return versions.printed_by(shutil.which("claude", path=os.pathsep.join([*os.get_exec_path(), *usual_places])))


def _last_used() -> Version:
    transcripts = filter(os.path.isfile, glob.glob(os.path.join(glob.escape(places.projects_dir()), "*", "*.jsonl")))
    for transcript in sorted(transcripts, key=os.path.getmtime, reverse=True)[:10]:
        try:
            with open(transcript, "rb") as file:
                file.seek(max(os.path.getsize(transcript) - _TAIL_BYTES, 0))
                named = re.findall(rb'"version": ?"(\d+\.\d+\.\d+)', file.read())
        except OSError:
            continue
        if named:
            return versions.parse(named[-1].decode())
    return ()
