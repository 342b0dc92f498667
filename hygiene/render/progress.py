"""A progress bar, on a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_WIDTH = 30

Progress = Callable[[int, int], None]  # how much is done, and how much there is


def no_progress(done: int, total: int) -> None:
    """For a caller that shows none."""


@contextmanager
def bar(label: str) -> Iterator[Progress]:
    """Drawn by hand: a bar that redraws from a thread is not safe in a process that forks its workers."""
    shown = sys.stderr.isatty()

    def draw(done: int, total: int) -> None:
        share = done / total if total else 0
        if shown:
            line = f"{label} {'█' * round(share * _WIDTH):░<{_WIDTH}} {share:4.0%}" if share < 1 else ""
            print(f"\r{line:{len(label) + _WIDTH + 6}}\r", end="", file=sys.stderr, flush=True)

    draw(0, 1)
    try:
        yield draw
    finally:
        draw(1, 1)
