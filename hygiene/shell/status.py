"""What a part of a line exits with, and what that proves about its commands.

A set of commands is an int with a bit for each command's index, since every command keeps several such sets. So `|` is
union, `&` is intersection, 0 is no command, and `NEVER`, with every bit set, is all of them.
"""

from typing import NamedTuple

NEVER = -1  # what never gives 0 proves everything


def holds(commands: int, index: int) -> bool:
    return bool(commands >> index & 1)


class Status(NamedTuple):
    proves: int = 0  # the commands that have succeeded if it gives 0
    follows: int = 0  # the commands whose success makes it give 0
    certain: bool = False  # it cannot fail
    leaves: bool = False  # it ends the shell
    binding: bool = False  # the shell goes on only if it gave 0, as with `a || exit`
    fatal: bool = True  # under `set -e`, its failure ends the shell

    @property
    def on_success(self) -> int:
        """The commands that the next step may rely on, if it runs only after a 0. None, if there is never one."""
        return 0 if self.proves == NEVER else self.proves


UNKNOWN = Status()
