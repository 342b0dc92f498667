"""What a check may ask about the project that a session works in. Paths are canonical."""

from collections.abc import Collection, Sequence
from typing import Protocol

from hygiene import paths
from hygiene.model import Call, Event, Unknown


class Revision(Protocol):
    """The project's files at one moment, and the history that led there, followed through first parents.

    Paths are from the root, and a folder's ends in a slash. A task is named as in `stale_note.tasks`.
    """

    def text(self, note: str) -> str | Unknown:
        """What a note holds."""

    def text_before(self, commit: str, note: str) -> str:
        """What a note held just before a commit; "" if that is not known."""

    def commits_since(self, note: str, most: int) -> int:
        """How many commits, up to `most`, came after a note's last change; 0 if that change is not committed."""

    def removed_in(self, name: str) -> str:
        """The last commit that removed a file, folder or task, which may be back since; "" if none is known."""

    def renamed_to(self, commit: str, path: str) -> str:
        """The path that a commit gave to a file; "" if it gave none."""

    def has(self, path: str) -> bool:
        """Whether there is such a file or folder, tracked or not, or it lies in a submodule or beyond a link."""

    def has_namesake(self, path: str) -> bool:
        """Whether the path leads to something that is tracked, when read from some folder below the root."""

    def ignored(self, paths: Collection[str]) -> Collection[str]:
        """Those that git ignores."""

    def tasks(self) -> Collection[str]:
        """All that any manifest defines."""


class Project:
    """This base knows only its root. A live hook's looks at the disk, and replay's at transcripts and history."""

    def __init__(self, root: str) -> None:
        self.root = root

    def inside(self, path: str) -> str | None:
        """A path from the top of its working tree, which is "" itself. None if it is not this project's."""
        return paths.relative(path, self.root)

    def text_before(self, call: Call, path: str) -> str | Unknown:
        """What a file held before a call that writes it whole; "" if there was no such file."""
        return Unknown("the file's earlier content is not known")

    def text_now(self, path: str) -> str | None:
        """What a file holds as the call is about to run; None if that is not known."""
        return None

    def changed_in_git(self, event: Event, began: float) -> Sequence[str]:
        """The files that git shows to have changed from `began` to about the event, whatever changed them."""
        return ()

    def is_ignored(self, path: str) -> bool:
        """Whether git ignores a path from the root, by the rules that hold today. A tracked file is never ignored."""
        return False

    def revision(self, event: Event) -> Revision | None:
        """The files and their history as of an event. None where there is no commit to go by."""
        return None
