"""The guard's view of a past session. It never reads the disk: all it knows is what the session made."""

from hygiene.checks.workspace import Workspace
from hygiene.model import Event, Result


class WorkspaceThen(Workspace):
    def observe(self, event: Event) -> None:
        if isinstance(event, Result) and event.created:
            self.note_made(event.call.path)
