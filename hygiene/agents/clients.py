"""A client's parts, each loaded when it is asked for. A client is named as its package is."""

from functools import cache
from typing import TYPE_CHECKING, cast

from hygiene import agents

if TYPE_CHECKING:
    from hygiene.agents.interface import Payloads
    from hygiene.agents.interface.loads import Loading
    from hygiene.agents.interface.registration import Lookup, Registration
    from hygiene.agents.interface.rehearsal import Definitions, Rehearsal
    from hygiene.agents.interface.transcripts import Reader, Storage

DEFAULT = agents.DEFAULT


def title(client: str) -> str:
    """The name that people know it by, which is also `Transcript.client`."""
    return cast(str, agents.part(client, "table").NAME)


def kind_of(client: str, tool: str) -> str:
    """The `ToolKind` of one of the client's tools."""
    return cast(str, agents.part(client, "table").kind_and_dialect(tool)[0])


def typed(text: str) -> str:
    """The person's own words in a user message, by the rules that every reader shares; empty if there are none."""
    return cast(str, agents.part(DEFAULT, "prompts").typed(text))


def definitions(client: str) -> "Definitions":
    return cast("Definitions", agents.part(client, "definitions"))


def loading(client: str) -> "Loading":
    return cast("Loading", agents.part(client, "loading"))


def lookup(client: str) -> "Lookup | None":
    return cast("Lookup", agents.part(client, "lookup")) if client in agents.names("lookup") else None


def payloads(client: str) -> "Payloads":
    return cast("Payloads", agents.part(client, "payloads"))


def registration(client: str) -> "Registration":
    return cast("Registration", agents.part(client, "registration"))


def rehearsal(client: str) -> "Rehearsal":
    return cast("Rehearsal", agents.part(client, "rehearsal"))


def storage(client: str) -> "Storage":
    return cast("Storage", agents.part(client, "storage"))


@cache
def storages() -> "tuple[Storage, ...]":
    """The default client's comes last, since it takes any file of JSON lines for its own."""
    return tuple(map(storage, sorted(agents.names("storage"), key=lambda name: name == DEFAULT)))


@cache
def readers() -> "tuple[type[Reader], ...]":
    return tuple(agents.part(client, "reader").Reader for client in agents.names("reader"))
