"""Finds listed phrases among a message's words. Unlike a regular expression, the list costs little to prepare.

A phrase has a slot for each word. `is/are` is either word, `*` is any word, and `-ing` is a word with that ending.
The first slot must name its words.
"""

from collections.abc import Mapping
from typing import NamedTuple

from hygiene.checks.correction.words import CLAUSE_ENDS


class Match(NamedTuple):
    kind: str
    start: int  # positions among the words
    end: int
    wording: str = ""  # only where the text was not split into words


_Slots = list[list[str]]
_ANY = "*"


class Phrases:
    def __init__(self, kinds: Mapping[str, str]) -> None:
        """Each kind has its phrases in one string, with `|` between them."""
        # By a phrase's first word and then its second: its kind, its length, and the slots still to be checked.
        self._index: dict[str, dict[str, list[tuple[str, int, _Slots]]]] = {}
        for kind, phrases in kinds.items():
            for phrase in phrases.split("|"):
                self._add(kind, [slot.split("/") for slot in phrase.split()])

    def _add(self, kind: str, slots: _Slots) -> None:
        names_second = len(slots) > 1 and slots[1][0][0] not in "*-"
        seconds = slots[1] if names_second else [_ANY]
        entry = (kind, len(slots), slots[2:] if names_second else slots[1:])
        for first in slots[0]:
            by_second = self._index.setdefault(first, {})
            for second in seconds:
                by_second.setdefault(second, []).append(entry)

    def find(self, words: list[str], first: int = 0, last: int | None = None) -> list[Match]:
        """The phrases that start anywhere from position `first` to `last`, or to the end."""
        found = []
        for start in range(first, len(words) - 1 if last is None else last + 1):
            by_second = self._index.get(words[start])
            if by_second is None:
                continue
            for second in (words[start + 1], _ANY):
                if second not in by_second:
                    continue
                for kind, length, slots in by_second[second]:
                    end = start + length
                    if not slots or _fill(slots, words, end):
                        found.append(Match(kind, start, end))
        return found


def _fill(slots: _Slots, words: list[str], end: int) -> bool:
    """Whether the words just before `end` fill the slots. The last one rules out most phrases, so it goes first."""
    if end > len(words):
        return False
    for slot in reversed(slots):
        end -= 1
        word = words[end]
        if word in slot:
            continue
        if slot[0] == _ANY and word not in CLAUSE_ENDS:
            continue
        if slot[0][0] == "-" and word.endswith(slot[0][1:]):
            continue
        return False
    return True
