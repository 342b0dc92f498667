"""All that a check may know beyond its event."""

from typing import Any, NamedTuple

from hygiene.config import Settings
from hygiene.model import Repository


class Context(NamedTuple):
    """A caller leaves out what its checks do not ask."""

    settings: Settings
    repository: Repository | None = None
    workspace: Any = None
