"""The fields of a rollout's line that are read. Those that may be long are decoded only when they are needed."""

from typing import Any

from msgspec import Raw, Struct, field
from msgspec.json import Decoder


class Body(Struct, gc=False):
    type: Any = None
    id: Any = None
    role: Any = None
    cwd: Any = None
    source: Any = None
    git: Any = None
    forked_from_id: Any = None
    parent_thread_id: Any = None
    history_mode: Any = None
    model: Any = None
    message: Raw = Raw()
    content: Raw = Raw()
    info: Raw = Raw()
    name: Any = None
    call_id: Any = None
    turn_id: Any = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Raw = Raw()
    aggregated_output: Raw = Raw()
    exit_code: Any = None
    item: Raw = Raw()
    started_at_ms: Any = None
    origin: Raw = field(default=Raw(), name="internal_chat_message_metadata_passthrough")


class Line(Struct, gc=False):
    type: Any = None
    timestamp: Any = None
    ordinal: Any = None  # only rollouts that record items number their lines
    payload: Body | str | list[Raw] | None = None


LINE, ANY = Decoder(Line), Decoder(Any)
