"""Whether any check could care about a payload.

Most calls end here, so this imports neither `json` nor `re`, which would double their cost. What it needs of the
settings and the rules is compiled once into a cache. In any doubt it says yes, and the slow path reports the trouble.
"""

import marshal
import os

from hygiene import __version__, places, wake

MADE = "made "  # with a path, the session's key for a file that it made
_CACHE_VERSION = 1
_SHELLS = ("Bash", "PowerShell")
_WRITERS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_COMMIT = wake.table(["git commit"])


class _Decoding:
    """What the scanner in `_json` asks of a decoder."""

    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def wanted(raw: bytes) -> bool:
    try:
        return _wanted(raw)
    except Exception:
        return True


def _wanted(raw: bytes) -> bool:
    from _json import make_scanner

    # The stub asks for a scanner here, but the C code only reads the attributes of `_Decoding`.
    payload = make_scanner(_Decoding)(raw.decode(), 0)[0]  # type: ignore[arg-type]
    event = payload["hook_event_name"]
    if event not in ("PreToolUse", "PostToolUse"):
        return True
    tool, given = payload["tool_name"].removeprefix("mcp__acp__"), payload.get("tool_input")
    if tool in _SHELLS:
        command = given["command"]
        if wake.mentions(command, _COMMIT):
            return True
        if event == "PostToolUse":
            return False
        # Appending loses nothing, but may make a scratch file.
        return ">>" in command or wake.wakes(command, _compiled(payload["cwd"])[0], tool.lower())
    if tool in _WRITERS:
        path = given.get("file_path") or given["notebook_path"]
        if event == "PreToolUse":
            return bool(path.endswith("hygiene.toml"))
        if tool == "Write" and _created(payload.get("tool_response")):
            _note_made(payload.get("session_id") or "", os.path.join(payload["cwd"], path))
        whole = os.path.join(payload["cwd"], path).lower().replace("\\", "/")
        return any(hint in whole for hint in _compiled(payload["cwd"])[1])
    return event == "PostToolUse" and tool == "Read" and (b"truncatedByTokenCap" in raw or b"exceeds maximum" in raw)


def _created(response: object) -> bool:
    return response.get("type") == "create" if isinstance(response, dict) else str(response).startswith("File created")


def _note_made(session: str, path: str) -> None:
    """Done here because one small write is not worth the slow path."""
    from hygiene import paths
    from hygiene.store.sessions import SessionState

    SessionState(session).put(MADE + paths.canonical(os.path.realpath(path)), "yes")


def _compiled(cwd: str) -> tuple[wake.Table, tuple[str, ...]]:
    """The guard's wake phrases, and fragments of which one is in every note's path."""
    root = places.project_root(cwd)
    file = os.path.join(places.state_dir(), "cache", "gate" + places.project_slug(root)[-150:])
    try:
        with open(file, "rb") as cache:
            sources, stamp, phrases, hints = marshal.loads(cache.read())
        if stamp == _stamp(root, sources):
            return phrases, hints
    except (OSError, EOFError, ValueError, TypeError):
        pass
    from hygiene import config
    from hygiene.checks.destructive import rulebook

    sources = [places.user_settings_file(), *places.project_settings_files(root), *rulebook.FILES, __file__]
    stamp = _stamp(root, sources)  # before reading them, so that a change meanwhile is seen next time
    settings = config.load(root)
    phrases, hints = rulebook.wake_table(settings.guard.rules), settings.notes.hints()
    _store(*rulebook.compiled())
    _store(file, marshal.dumps((sources, stamp, phrases, hints)))
    return phrases, hints


def _stamp(root: str, sources: list[str]) -> list[object]:
    stamp: list[object] = [_CACHE_VERSION, __version__, __file__, root, places.user_settings_file()]
    for source in sources:
        try:
            status = os.stat(source)
            stamp.append((status.st_mtime_ns, status.st_size))
        except OSError:
            stamp.append(None)
    return stamp


def _store(file: str, content: bytes) -> None:
    from hygiene.store.sessions import make_private_folder

    make_private_folder(os.path.dirname(file))
    with open(draft := f"{file}.{os.getpid()}", "wb") as cache:
        cache.write(content)
    os.replace(draft, file)
