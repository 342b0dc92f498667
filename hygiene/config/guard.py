"""The `[guard]` settings. A repository can tighten them, but only the user can loosen them."""

from typing import Literal, NamedTuple

from hygiene.config.table import Table

Answer = Literal["deny", "ask"]
ANSWERS: tuple[Answer, ...] = ("deny", "ask")


class GuardSettings(NamedTuple):
    answer: Answer = "deny"


def read(user: Table, project: Table) -> GuardSettings:
    user.only("answer")
    project.only("answer")
    return GuardSettings(user.choice("answer", ANSWERS, "deny"))
