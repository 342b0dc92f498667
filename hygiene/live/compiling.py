"""What the gate caches, and the files on which that depends."""

import glob
import os

from hygiene import checks, engine, places
from hygiene.checks import On
from hygiene.config import Settings
from hygiene.live.gate import COMMIT_START
from hygiene.model import Call
from hygiene.store import atomic
from hygiene.triggers import Triggers


def triggers(settings: Settings) -> Triggers:
    compiled = dict(engine.triggers(settings))
    if any(checks.load(module).needs_git for module in compiled):
        compiled[COMMIT_START] = [engine.compiled(On(Call, kinds=["shell"], phrases=["git commit"]))]
    return compiled


def sources(root: str) -> list[str]:
    """The settings, each check's declaration and data, and the folder that a new check is copied into."""
    folder = os.path.dirname(checks.__file__)
    patterns = ("*.py", "*/__init__.py", "*/*/*.toml")
    files = [os.path.join(folder, name) for pattern in patterns for name in glob.glob(pattern, root_dir=folder)]
    settings = [places.user_settings_file(), *places.project_settings_files(root)]
    settings += places.client_settings_files(root)  # they may move the memory folder
    return [*settings, folder, *files]


def write_caches_of_checks() -> None:
    for check in checks.by_module().values():
        if check.compiled:
            atomic.write(*check.compiled())
