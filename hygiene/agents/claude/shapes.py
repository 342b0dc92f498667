"""The shapes of Claude Code's transcript lines, and their decoders.

Each names only the fields that are used, so the decoder skips the rest. `Raw` puts a large field off.
"""

from typing import Any, TypedDict

from msgspec import Raw, Struct
from msgspec.json import Decoder


class Block(Struct, gc=False):
    type: Any = None
    text: Raw = Raw()
    id: str | None = None
    name: str | None = None
    input: Raw = Raw()
    tool_use_id: str | None = None
    content: Raw = Raw()
    is_error: Any = None


class Usage(Struct, gc=False):
    input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None


class Message(Struct, gc=False):
    content: str | list[Block | str | None] | None = None
    id: Any = None
    model: str | None = None
    stop_reason: Any = None
    usage: Usage | None = None


class Progress(Struct, rename="camel", gc=False):
    type: Any = None
    agent_id: Any = None
    message: "Line | str | None" = None


class Attachment(Struct, rename="camel", gc=False):
    type: Any = None
    prompt: Any = None
    command_mode: Any = None
    origin: Any = None
    is_meta: Any = None
    hook_event: Any = None
    banner: Any = None
    toolUseID: Any = None


class Line(Struct, rename="camel", gc=False):
    type: Any = None
    subtype: Any = None
    uuid: str | None = None
    timestamp: Any = None
    session_id: str | None = None
    agent_id: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    version: Any = None
    is_sidechain: Any = None
    is_meta: Any = None
    is_compact_summary: Any = None
    plan_content: Raw = Raw()
    prompt_id: Any = None
    prompt_source: Any = None
    origin: Any = None
    message: Message | None = None
    tool_use_result: Raw = Raw()
    tool_denial_kind: Any = None
    tool_denial_by_person: Any = None
    data: Progress | None = None
    attachment: Attachment | None = None


class Kind(Struct):
    type: Any = None


class Input(TypedDict, total=False):
    command: Any
    file_path: Any
    notebook_path: Any
    action: Any
    discard_changes: Any
    dangerouslyDisableSandbox: Any


class File(TypedDict, total=False):
    truncatedByTokenCap: Any


class Response(TypedDict, total=False):
    type: Any
    file: File
    stdout: Any
    stderr: Any
    interrupted: Any
    backgroundTaskId: Any
    returnCodeInterpretation: Any
    gitOperation: Any


LINE, KIND, INPUT, ANY = Decoder(Line), Decoder(Kind), Decoder(Input), Decoder(Any)
RESPONSE: "Decoder[Response | str | list[Raw] | None]" = Decoder(Response | str | list[Raw] | None)
