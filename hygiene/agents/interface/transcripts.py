"""What a client gives so that its transcripts can be found and read.

A reader must get these right:

- Ids are the same each time a file is read, and in a fork's copy of a line. That is how an event counts once.
- A result that proves nothing is `pending`, as for a command that was sent to the background.
- A call that changes several files has one as its `path`, a note if there is one, and the rest in `other_paths`.
- A turn ends where the client would run its Stop hook, so not after an interrupt.
"""

from collections.abc import Callable, Collection, Iterator
from typing import Any, Protocol

from hygiene.agents.interface import Shown
from hygiene.model import Call, Event


class Reader(Protocol):
    """The class `Reader` in the module `reader`: one transcript's lines as events.

    If it has a method `open(path)`, that is called before the first line, which may not be the file's first.
    """

    client: str
    began: float  # the first time on any line
    unanswered: dict[str, Call]

    def __init__(self, name: str, is_note: Callable[[str], bool]) -> None: ...

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool: ...

    def read(self, raw: bytes, offset: int, out: list[Event]) -> bool:
        """Add one line's events, or raise one of `lines.UNREADABLE`. True if the line may hold a hook's message."""

    def finish(self, out: list[Event]) -> None:
        """Add the events that were held back."""

    def shown(self, raw: bytes) -> tuple[Shown, ...]:
        """The hook messages on a line."""

    def records_hooks(self) -> bool:
        """Whether a version that wrote the lines so far records what hooks say."""


class Storage(Protocol):
    """The module `storage`: where the client keeps its transcripts.

    If no line of a transcript names its folder, add `first_folder(file)`, which is empty for another client's file.
    """

    def folder(self) -> str: ...

    def begun_in(self, trees: Collection[str]) -> Iterator[str]:
        """The transcripts of the sessions that began in or below one of these folders."""

    def groups(self) -> Iterator[list[str]]:
        """Every transcript, in groups that are known to have begun in the same folder."""

    def session_key(self, file: str) -> str:
        """The same for a session's file and for those of its subagents; empty if the path does not show that."""

    def subagent_files(self, transcript: str) -> list[str]:
        """The subagents' files that can be found from the path of a session's file."""
