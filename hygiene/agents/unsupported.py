"""Naming a client that hygiene does not support, from a hook's payload or from a transcript."""

from hygiene.agents.fields import Json, field

_SQLITE = b"SQLite format 3\0"


def sender(payload: Json) -> str:
    """The name of the unsupported client that sent a hook payload; empty if there is no sign of one."""
    if "cursor_version" in payload or ("conversation_id" in payload and "workspace_roots" in payload):
        return "Cursor"
    given = _unwrapped(payload)
    if field(given, "sessionID") or field(given, "event", "properties"):
        return "OpenCode"
    return ""


def session_of(payload: Json) -> str:
    """The session of such a payload; empty if it names none."""
    given = _unwrapped(payload)
    ids = (payload.get("conversation_id"), field(given, "sessionID"), field(given, "event", "properties", "sessionID"))
    return next((id for id in ids if isinstance(id, str)), "")


def _unwrapped(payload: Json) -> object:
    """OpenCode runs only JavaScript, so a plugin passes on its arguments, wrapped or as they are."""
    return payload["input"] if isinstance(payload.get("input"), dict) else payload


def render(message: str) -> Json:
    """Which key such a client shows is not known, so the text is under each that one is said to read."""
    return dict.fromkeys(("systemMessage", "user_message", "additional_context"), message)


def writer(record: Json) -> str:
    """Who wrote a record that no reader recognises; empty if there is no sign."""
    is_a_row = "table" in record and str(field(record, "row", "id")).startswith(("ses_", "msg_", "prt_"))
    if is_a_row or "sessionID" in record or str(field(record, "info", "id")).startswith(("ses_", "msg_")):
        return "OpenCode"
    if "role" in record:
        return "Cursor" if isinstance(field(record, "message", "content"), list) else "another client"
    return ""


def writer_of_document(head: bytes) -> str:
    """The same for a file that is not one record a line, by its first bytes."""
    if head.startswith(_SQLITE):
        return "a client that keeps an SQLite database, as OpenCode and Cursor do"
    if not head.lstrip().startswith((b"{", b"[")):
        return ""
    marks = {
        b'"ses_': "OpenCode",
        b'"projectHash"': "an older Gemini CLI, which wrote a session as one JSON document",
        b'"responderUsername"': "Copilot Chat in VS Code",
    }
    return next((name for mark, name in marks.items() if mark in head), "")
