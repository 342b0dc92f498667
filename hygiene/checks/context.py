"""All that a check may know beyond its event."""

from typing import NamedTuple

from hygiene.checks.workspace import Workspace
from hygiene.config import Settings
from hygiene.model import Repository


class Context(NamedTuple):
    """A caller leaves out what its checks do not ask."""

    settings: Settings
    repository: Repository | None = None
    workspace: Workspace | None = None
