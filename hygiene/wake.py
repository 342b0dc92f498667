"""The cheap test of whether a command line could matter. The hook's fast path uses it, so it imports nothing.

A *wake phrase* such as `git reset` wakes when all its words are somewhere in the line.
"""

Table = dict[str, list[list[str]]]  # a phrase's first word -> the rest of each phrase that starts with it

_MARKS = b"!#$%&()*+,./:;<=>?@[]^`{|}~"
_QUOTES = b"\"'\\"
_SPACED = bytes.maketrans(_MARKS + _QUOTES, b" " * len(_MARKS + _QUOTES))
_BREAKS = bytes.maketrans(b";&|(", b"\n" * 4)
_SINKS = ("&1", "&2", "&-", "/dev/null", "/dev/stderr", "$null")


def words(text: str) -> list[str]:
    return text.encode("ascii", "replace").lower().translate(_SPACED).decode().split()


def table(phrases: "list[str]") -> Table:
    made: Table = {}
    for phrase in dict.fromkeys(phrases):
        first, *rest = words(phrase) or [""]
        made.setdefault(first, []).append(rest)
    return made


def mentions(text: str, phrases: Table) -> bool:
    raw = text.encode("ascii", "replace").lower()
    present = set(raw.translate(_SPACED).decode().split())
    if "\\" in text or "'" in text or '"' in text:  # these may part two words, or stand inside one
        present.update(raw.replace(b"\\\n", b"").translate(_SPACED, _QUOTES).decode().split())
    return "" in phrases or any(
        present.issuperset(rest) for first in present & phrases.keys() for rest in phrases[first]
    )


def wakes(text: str, phrases: Table) -> bool:
    return (">" in text and _writes(text)) or mentions(text, phrases) or ("$" in text and _computed(text))


def _writes(text: str) -> bool:
    return any(not piece.lstrip(" ").startswith(_SINKS) for piece in text.split(">")[1:] if piece)


def _computed(text: str) -> bool:
    """Whether a command's name is put together as the line runs."""
    if "$'" in text and "\\" in text:
        return True
    for piece in text.encode("ascii", "replace").translate(_BREAKS).split(b"\n"):
        first = piece.lstrip().partition(b" ")[0]
        if b"$" in first and b"=" not in first:
            return True
    return False
