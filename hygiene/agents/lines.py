"""JSON lines from a file in whatever state: compressed, re-encoded, damaged or still being written."""

import codecs
import gzip
import io
import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import IO, Any, TypeVar, cast

import msgspec

from hygiene.text import encoding_of

MAX_LINE_BYTES = 32 * 1024**2  # the longest real line seen is 1.5 MB
_BUFFER = 256 * 1024
_RECORD_START = re.compile(r'\{\s*"(?:parentUuid|timestamp)"')
_RESCUE_ATTEMPTS = 8
UNREADABLE = (msgspec.MsgspecError, UnicodeDecodeError, RecursionError)

Shape = TypeVar("Shape")


def open_lines(path: str) -> IO[bytes]:
    """The file as UTF-8 with LF line ends, whatever its name says."""
    stream: IO[bytes] = open(path, "rb", buffering=_BUFFER)  # noqa: SIM115 - the caller closes it
    head = cast(io.BufferedReader, stream).peek(4096)[:4096]
    if head.startswith(b"\x1f\x8b"):
        stream.close()
        stream = io.BufferedReader(cast(io.RawIOBase, gzip.open(path)), _BUFFER)  # noqa: SIM115
        head = cast(io.BufferedReader, stream).peek(4096)[:4096]
    encoding, mark = encoding_of(head)
    if encoding == "utf-8" and (b"\n" in head or b"}\r{" not in head):
        return stream
    stream.read(len(mark))
    return io.BufferedReader(_Recoded(stream, encoding), _BUFFER)


class _Recoded(io.RawIOBase):
    def __init__(self, source: IO[bytes], encoding: str) -> None:
        self._source = source
        self._decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("replace"), translate=True)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            chunk = self._source.read(max(len(buffer) // 4, 1))
            data = self._decoder.decode(chunk, final=not chunk).encode("utf-8", "replace")
            if data or not chunk:
                buffer[: len(data)] = data
                return len(data)

    def close(self) -> None:
        self._source.close()
        super().close()


def rescue(raw: bytes) -> tuple[list[bytes], bool]:
    """The objects on a line that the fast decoder refused, and whether they are all of it.

    Two objects can share a line, a crash can leave half of one before another, and the client cuts text in the middle
    of a surrogate pair.
    """
    text, decoder = raw.decode("utf-8", "replace"), json.JSONDecoder(strict=False)
    objects: list[bytes] = []
    position = failures = 0
    while found := re.compile(r"[^\s\0\ufeff\x1a]").search(text, position):
        try:
            value, position = decoder.raw_decode(text, found.start())
            if not isinstance(value, dict):
                raise ValueError
            objects.append(json.dumps(value, ensure_ascii=False).encode("utf-8", "replace"))
        except (ValueError, RecursionError):
            failures += 1
            following = _RECORD_START.search(text, found.start() + 1)
            if not following or failures > _RESCUE_ATTEMPTS:
                break
            position = following.start()
    return objects, not failures


def part(raw: msgspec.Raw, decoder: "msgspec.json.Decoder[Shape]") -> Shape | None:
    """A field that was put off until it was needed. None if it is absent or has another shape."""
    try:
        return decoder.decode(raw) if raw else None
    except UNREADABLE:
        try:
            mended = json.dumps(json.loads(bytes(raw).decode("utf-8", "replace")), ensure_ascii=False)
            return decoder.decode(mended.encode("utf-8", "replace"))
        except (ValueError, *UNREADABLE):
            return None


def seconds(timestamp: Any, default: float) -> float:
    """An ISO time; without a zone it is UTC, so that the reader's own zone never changes a result."""
    try:
        time = datetime.fromisoformat(timestamp)
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    except (TypeError, ValueError):
        return default


def skip_rest_of_line(stream: IO[bytes]) -> Iterator[int]:
    """The sizes of the pieces that remain of a line which is too long to hold."""
    while piece := stream.readline(_BUFFER):
        yield len(piece)
        if piece.endswith(b"\n"):
            return
