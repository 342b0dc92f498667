"""What one shell knows at a point in the line."""

from hygiene.model import Dialect
from hygiene.shell.command import Command, Line, Redirect
from hygiene.shell.status import NEVER
from hygiene.shell.syntax import Node


class Scope:
    remote = ""
    via: tuple[str, ...] = ()
    stdin: str | None = None
    feeder: Command | None = None
    piped = False
    redirects: tuple[Redirect, ...] = ()  # of the groups around the command
    errexit = pipefail = nounset = False
    tested = False  # inside a condition, where `set -e` does not apply
    stranded: tuple[str, int] | None = None
    pushed: tuple[str, ...] = ()
    ran = succeeded = 0  # see Command.after_run
    early_exits = NEVER  # the commands that had succeeded at every `exit` that may give 0

    def __init__(self, dialect: Dialect, place: str, variables: dict[str, str]) -> None:
        self.dialect, self.place, self.variables = dialect, place, variables
        self.exported: frozenset[str] = frozenset()
        self.functions: dict[str, Node] = {}

    def fork(self) -> "Scope":
        made = Scope.__new__(Scope)  # as `copy.copy` would, in a fraction of the time
        made.__dict__.update(self.__dict__)
        made.variables = dict(self.variables)
        return made

    def merge(self, outcomes: list["Scope"], line: Line) -> None:
        """Go on from branches of which one ran, but we cannot tell which."""

        def either(values: list[str], name: str) -> str:
            distinct = tuple(dict.fromkeys(values))
            return distinct[0] if len(distinct) == 1 else line.hole("choice", name, choices=distinct)

        changed = {name for outcome in outcomes for name, _ in outcome.variables.items() - self.variables.items()}
        for name in sorted(changed):
            values = [outcome.variables.get(name) for outcome in outcomes]
            unset = line.hole("variable", f"${name}") if None in values else ""
            self.variables[name] = either([unset if value is None else value for value in values], f"${name}")
        self.place = either([outcome.place for outcome in outcomes], "$PWD") if outcomes else self.place
