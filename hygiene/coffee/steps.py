"""Prompts and tool calls, kept by column: a long ledger has a million, too many for a tuple each."""

from array import array
from collections.abc import Iterator, Mapping, MutableSequence
from typing import Any, NamedTuple

_CAN_FAIL = ("shell", "edit", "write")
_NOT_JUDGED = ("refused", "interrupted", "cancelled", "no_code")
_NUMBERS = {"time": "d", "tokens": "q", "position": "q", "kb": "q"}


class Step(NamedTuple):
    """A prompt or a tool call."""

    id: str  # kept only if it earned a bean
    time: float
    session: str
    project: str
    kind: str  # "prompt", or a `ToolKind`
    tool: str
    status: str
    file: str
    model: str
    tokens: int
    position: int  # prompts so far in the session
    kb: int
    reason: str  # of its bean; empty if it earned none

    @property
    def is_attempt(self) -> bool:
        """A call that could have earned a bean. Dividing by reads too would flatter a session that reads a lot."""
        return self.kind in _CAN_FAIL and (bool(self.reason) or self.status not in _NOT_JUDGED)


class Steps:
    """In no particular order."""

    def __init__(self) -> None:
        self._columns: list[MutableSequence[Any]] = [
            array(_NUMBERS[name]) if name in _NUMBERS else [] for name in Step._fields
        ]

    def append(self, step: Step) -> None:
        for column, value in zip(self._columns, step, strict=True):
            column.append(value)

    def column(self, name: str) -> MutableSequence[Any]:
        return self._columns[Step._fields.index(name)]

    def rename(self, column: str, names: Mapping[str, str]) -> None:
        values = self.column(column)
        values[:] = [names.get(value, value) for value in values]

    def __len__(self) -> int:
        return len(self._columns[0])

    def __iter__(self) -> Iterator[Step]:
        return map(Step._make, zip(*self._columns, strict=True))
