"""What the agent is told when a line is stopped."""

from collections.abc import Iterator, Sequence

from hygiene.checks.destructive.allowances import can_be_allowed
from hygiene.checks.destructive.quoting import chained
from hygiene.checks.destructive.verdict import Part
from hygiene.model import Dialect
from hygiene.text import excerpt

TAG = "[hygiene:destructive]"
_SHOWN = 6
_MENDABLE = ("files.empty-variable", "guard.unparsed")  # the fault is in how the line is written


def denial(parts: Sequence[Part], stop: str = "", asking: bool = False, dialect: Dialect = "bash") -> str:
    lines = [f"{TAG} {'This needs approval' if asking else 'Stopped'}. Nothing on this line ran."]
    for part in parts[:_SHOWN]:
        lines += ["", *_about(part)]
    if len(parts) > _SHOWN:
        lines += ["", f"And {len(parts) - _SHOWN} more."]
    lines += ["", _way_on(parts, dialect)]
    if stop and all(can_be_allowed(part.rule, part.fingerprint) for part in parts):
        lines.append(f"The person, not you, can allow it with: hygiene allow {stop} --once")
    if all(part.lasting for part in parts):
        lasting = chained((part.lasting for part in parts), dialect)
        lines.append(f"This keeps being stopped. Tell the person that they can allow it for good with: {lasting}")
    return "\n".join(lines)


def _about(part: Part) -> Iterator[str]:
    yield f"`{excerpt(part.text, 200)}` ({part.rule}): {part.reason}"
    if part.lost != part.reason:
        yield f"Would be lost: {part.lost}" if part.decided else f"What would be lost is not known: {part.lost}."
    if part.safer:
        yield f"Safer: {part.safer}"


def _way_on(parts: Sequence[Part], dialect: Dialect) -> str:
    """What the agent can do next. A way is offered only if it clears every part."""
    if all(part.save for part in parts):
        saves = chained((part.save for part in parts), dialect)
        return f"If it has to go, save it first, in a call of its own, and then run the line again: `{saves}`"
    if all(part.instead for part in parts):
        return f"Run this instead: `{chained((part.instead for part in parts), dialect)}`"
    if all(part.unsavable for part in parts):
        return "Move what could not be saved out of the line's reach and run the line again, or ask the person."
    if all(part.rule in _MENDABLE for part in parts):
        return "Mend the line in that way, and run it again."
    return (
        "Do not work around this stop by reaching the same end another way. "
        "Carry on with the rest of the task, and tell the person what was stopped and why."
    )
