"""The size check as a test, for pytest or any other runner."""

import os

from hygiene import places
from hygiene.model import InputError, Size
from hygiene.notes.check import check
from hygiene.notes.check_report import text

__all__ = ["assert_notes_fit"]


def assert_notes_fit(
    *notes: str | os.PathLike[str],
    max_lines: int | None = None,
    max_bytes: int | None = None,
    max_tokens: int | None = None,
) -> None:
    """Fail where `hygiene check` would, with its report. Paths start at the project's root; none means every note."""
    __tracebackhide__ = True  # pytest then points at the caller's line
    root = places.project_root(os.getcwd())
    try:
        outcome = check(root, [os.fspath(note) for note in notes], Size(max_lines, max_bytes, tokens=max_tokens))
    except InputError as error:
        raise AssertionError(str(error)) from None
    if not outcome.passed:
        failed = [note for note in outcome.notes if note.status == "fail"]
        raise AssertionError(text(outcome._replace(notes=failed), root))
