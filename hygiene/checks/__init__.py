"""A check is a module with a `NAME`, a docstring that `hygiene rules` prints, and `check(event, context)`."""

from importlib import import_module
from types import ModuleType

# Each check's name, its module, and the parts that switch it off. A hook imports only the check that it needs.
CHECKS: dict[str, tuple[str, tuple[str, ...]]] = {
    "note-size": ("note_size", ("notes",)),
    "destructive": ("destructive", ("guard",)),
    "tool-error": ("tool_error", ("coffee", "tool-errors")),
    "correction": ("correction", ("coffee", "corrections")),
}


def load(name: str) -> ModuleType:
    return import_module(f"hygiene.checks.{CHECKS[name][0]}")


def switched_on(off: frozenset[str]) -> list[str]:
    return [name for name, (_, parts) in CHECKS.items() if off.isdisjoint(parts)]
