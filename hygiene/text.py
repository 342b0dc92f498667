"""Bytes as people save them, and text that is safe to show."""

import codecs
import re

from hygiene.model import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_ESCAPE_SEQUENCE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))"
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def encoding_of(raw: bytes) -> tuple[str, bytes]:
    """The encoding and its byte-order mark. UTF-16 without a mark is known by the NULs in its ASCII."""
    for mark, name in _MARKS:
        if raw.startswith(mark):
            return name, mark
    head = raw[:2048]
    if b"\0" in head:
        even, odd = head[0::2].count(0), head[1::2].count(0)
        if max(even, odd) > max(len(head) // 64, 4 * min(even, odd)):
            return ("utf-16-be" if even > odd else "utf-16-le"), b""
    return "utf-8", b""


def decode(raw: bytes, source: str | None = None) -> str:
    """Bytes that do not decode are an error that names `source`; without one, they become U+FFFD."""
    name, mark = encoding_of(raw)
    try:
        return raw[len(mark) :].decode(name, "strict" if source else "replace")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{source}, line {line}: not {name.upper()} text. Save the file as UTF-8.") from None


def plain(text: str) -> str:
    """Without terminal escapes, control characters or direction overrides; tabs and newlines stay."""
    if text.isprintable():
        return text
    return re.sub(_CONTROL, "\ufffd", re.sub(_ESCAPE_SEQUENCE, "", text).replace("\r\n", "\n").replace("\r", "\n"))


def excerpt(text: str, width: int) -> str:
    """One plain line of at most `width` characters."""
    line = " ".join(plain(text[: width * 8]).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def tail(text: str, width: int) -> str:
    """At most `width` characters, keeping the end, where a path has its name."""
    return text if len(text) <= width else "…" + text[1 - width :]


def plural(count: int, noun: str, many: str = "") -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"
