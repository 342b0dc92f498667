"""What a client's package must hold: a module for each protocol here, beside `table` and `glance`.

This file has the live part, so that a hook loads no more.

To add a client, make a package in `hygiene/agents/`. It is found by listing, and no check changes. Leave out the parts
that the client lacks: `opencode` has only `loading`, and `gemini` has all that hooks and replay need.

    loading       what it loads into every session                interface/loads.py
    table         its NAME, EVENTS, TOOLS and kind_and_dialect    plain data, which every part below needs
    reader        a class Reader: transcript lines as events      interface/transcripts.py
    storage       where transcripts are kept                      interface/transcripts.py
    glance        a first look at a payload, for the gate         Glance in agents/__init__.py
    payloads      payloads as events, and our answers             this file
    registration  settings files, trust and doctor's samples      interface/registration.py
    lookup        which settings load in a worktree or subfolder  interface/registration.py
    status        the status line's input                         StatusInput in agents/__init__.py
    definitions   other people's hooks in a settings file         interface/rehearsal.py
    rehearsal     replaying those hooks                           interface/rehearsal.py

- Hold each part to its protocol in the package's `__init__.py`, as the others do, so that mypy checks it.
- Add the package to the contract "Only agents/ knows a client" in pyproject.toml, and take it out of `unsupported`.
- Keep `__init__`, `glance`, `table` and `status` almost free of imports: every client's `glance` loads on every call.
- Drive the real client in tests/client, and add it to .ci/install-clients.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from hygiene.model import Event


class Payload(NamedTuple):
    """What a hook was sent, in our terms."""

    name: str  # the client's own name for the occasion
    session: str
    cwd: str
    began_in: str  # the folder in which the session began; empty if the client does not say
    event: Event | None
    transcript: str = ""
    subagent_transcript: str = ""
    seconds: float | None = None  # how long the call ran
    compacted: bool = False  # the session starts again with a summary of itself
    ends_session: bool = False
    stamp: str = ""  # the same in each run of a hook that is installed twice; empty if the client runs it once


class Answer(NamedTuple):
    """What a hook has to say."""

    model: str = ""  # at the end of a turn, this holds the turn
    person: str = ""
    decision: Literal["", "deny", "ask"] = ""
    reason: str = ""
    call: str = ""  # the id of the call that is stopped


class Shown(NamedTuple):
    """Text from a hook that reached the model, the person or both."""

    id: str  # the line's own, which a fork's copy shares
    session: str
    time: float
    cwd: str
    call: str  # the tool call that it followed or stopped, where there was one
    event: str
    text: str
    model: bool
    person: bool
    always_recorded: bool = False  # as a stopped call is, even by versions that record no other message


class Payloads(Protocol):
    """The module `payloads`: a live hook's input and output."""

    def read(self, payload: Mapping[str, Any], now: float) -> Payload: ...

    def render(self, name: str, answers: Sequence[Answer]) -> dict[str, Any] | list[dict[str, Any]]:
        """Join several answers into one, in the client's form; empty if there is nothing to say, or no way to say it.

        A list is written an item a line.
        """
