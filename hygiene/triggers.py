"""The test of whether an event wakes a check. The gate and the engine both use it, so they cannot disagree."""

from hygiene import wake


class Trigger:
    """A check's `On`, compiled into plain data that the gate can cache. `On` explains the fields."""

    def __init__(
        self,
        event: str,
        kinds: tuple[str, ...],
        phrases: wake.Table | None,
        writes: bool,
        paths: tuple[str, ...],
        states: tuple[str, ...],
        shortcut: str,
    ) -> None:
        self.event = event
        self.kinds = kinds
        self.phrases = phrases
        self.writes = writes
        self.paths = paths
        self.states = states
        self.shortcut = shortcut

    def covers(self, event: str, kind: str) -> bool:
        """Whether it is for this type of event and this kind of tool."""
        return event == self.event and (not self.kinds or kind in self.kinds)

    def takes(self, state: str) -> bool:
        return not self.states or state in self.states

    def fits(self, command: str, dialect: str, paths: tuple[str, ...], state: str) -> bool:
        """Whether a call that it covers meets its other conditions."""
        if not self.takes(state):
            return False
        if self.paths:
            joined = "\0".join(paths).lower().replace("\\", "/")
            if not any(map(joined.__contains__, self.paths)):
                return False
        if self.phrases is None:
            return True
        if self.writes:
            return ">>" in command or wake.wakes(command, self.phrases, dialect)
        return wake.mentions(command, self.phrases)


Triggers = dict[str, list[Trigger]]  # by the name of the check's module
