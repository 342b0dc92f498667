"""Where Claude Code's settings files are, and which it loads in a worktree or a subfolder."""

import os
from typing import TYPE_CHECKING

from hygiene import places
from hygiene.agents.claude import launch

if TYPE_CHECKING:
    from hygiene.agents.interface.registration import Scope


def settings_path(scope: "Scope", root: str) -> str:
    if scope == "user":
        return os.path.join(places.config_dir(), "settings.json")
    return os.path.join(root, launch.FOLDER, "settings.json" if scope == "shared" else "settings.local.json")


def inherited_root(root: str) -> str:
    """The checkout whose local settings are loaded too: for a linked worktree, the main one."""
    return places.main_root(root)


def is_loaded(scope: "Scope", folder: str, root: str) -> bool:
    """Whether a session that starts in the folder loads the root's file."""
    return scope != "shared" or os.path.realpath(folder) == os.path.realpath(root)
