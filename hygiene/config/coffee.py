"""The `[coffee]` settings."""

from typing import NamedTuple

from hygiene.config.table import Table


class CoffeeSettings(NamedTuple):
    corrections: tuple[str, ...] = ()
    not_corrections: tuple[str, ...] = ()


def read(user: Table, project: Table) -> CoffeeSettings:
    user.only(*CoffeeSettings._fields)
    project.only(*CoffeeSettings._fields)
    return CoffeeSettings(*(user.texts(key) + project.texts(key) for key in CoffeeSettings._fields))
