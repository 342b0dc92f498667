"""What `hygiene explain`, `blocked` and `allow` print."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hygiene.checks.destructive import wording
from hygiene.checks.destructive.allowances import can_be_allowed
from hygiene.checks.destructive.quoting import quoted
from hygiene.checks.destructive.verdict import Part
from hygiene.config.guard import Allowance
from hygiene.guard.ask import Explained
from hygiene.render import times
from hygiene.render.document import Block, Bullets, Paragraph, Table, Verbatim
from hygiene.shell import Command
from hygiene.text import excerpt, plural

_MOST_SHOWN = 30
_STOP_MEANS = {
    "deny": "Stop.",
    "ask": "Stop, and ask the person.",
    "watch": "Stop, but the guard only watches: it would be logged, and would run.",
    "off": "Stop, but the guard is switched off: it would run.",
}
_ACTIONS = {"deny": "denied", "ask": "asked", "watch": "only logged"}


def explanation(explained: Explained) -> Iterator[Block]:
    line, stops, allowed = explained.verdict
    passed = "Pass, by allowance." if allowed else "Pass. No rule finds anything that would be lost."
    yield Paragraph(_STOP_MEANS[explained.action] if stops else passed)
    if line.problem:
        yield Paragraph(f"The line cannot be parsed: {line.problem}.")
    if line.commands:
        rows = [(excerpt(_words(command), 70), _where(command)) for command in line.commands[:_MOST_SHOWN]]
        yield Table(("it runs", "in"), rows)
    if len(line.commands) > _MOST_SHOWN:
        yield Paragraph(f"And {len(line.commands) - _MOST_SHOWN:,} more.")
    if allowed:
        yield Bullets(
            [f"`{excerpt(part.text, 70)}` ({part.rule}) is covered by allowance {part.allowed_by}." for part in allowed]
        )
    if stops:
        yield Paragraph("The agent would be told:")
        yield Verbatim(wording.denial(stops, asking=explained.action == "ask", dialect=explained.dialect))


def _words(command: Command) -> str:
    redirects = (f"{redirect.fd}{redirect.op}{command.show(redirect.target)}" for redirect in command.redirects)
    return " ".join([quoted(map(command.show, command.words)), *redirects])


def _where(command: Command) -> str:
    return command.remote or command.show(command.place)


def explanation_data(explained: Explained) -> dict[str, Any]:
    line, stops, allowed = explained.verdict
    return {
        "schema": 1,
        "verdict": "stop" if stops else "pass",
        "action": explained.action if stops else None,
        "problem": line.problem or None,
        "commands": [
            {
                "words": list(map(command.show, command.words)),
                "folder": command.folder,
                "remote": command.remote or None,
            }
            for command in line.commands
        ],
        "stops": list(map(_part, stops)),
        "allowed": list(map(_part, allowed)),
    }


def _part(part: Part) -> dict[str, Any]:
    return {key: None if value == "" else value for key, value in part._asdict().items() if key != "fingerprint"}


def stops(records: Sequence[Mapping[str, Any]], everywhere: bool) -> Iterator[Block]:
    if not records:
        hint = "" if everywhere else " here. `--all` covers every project"
        yield Paragraph(f"Nothing has been stopped{hint}.")
        return
    for record in records[:_MOST_SHOWN]:
        where = f"  {record['project']}" if everywhere else ""
        lines = [f"{record['id']}  {times.minute(record['time'])}  {_ACTIONS.get(record['action'], '')}{where}"]
        for part in record["parts"][:5]:
            lines += [f"    {excerpt(part['text'], 100)}", f"      {part['rule']}: {excerpt(part['lost'], 140)}"]
        yield Verbatim("\n".join(lines))
    more = f" The newest {_MOST_SHOWN} are shown; `--format json` has them all." if records[_MOST_SHOWN:] else ""
    example = next((record["id"] for record in records if _is_allowable(record)), "")
    hint = f" To let one through: `hygiene allow {example} --once`." if example else ""
    yield Paragraph(f"{plural(len(records), 'stop')}.{more} Times are UTC.{hint}")


def _is_allowable(record: Mapping[str, Any]) -> bool:
    return all(can_be_allowed(part["rule"], part["fingerprint"]) for part in record["parts"])


def stops_data(records: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    return {"schema": 1, "stops": [{**record, "time": times.iso(record["time"])} for record in records]}


def allowances(found: Sequence[Allowance], title: str) -> Iterator[Block]:
    if not found:
        yield Paragraph("There are no allowances. `hygiene allow --help` shows how to add one.")
        return
    yield Paragraph(title)

    yield Table(("id", "covers", "lasts", "project"), list(map(_allowance_row, found)))


def _allowance_row(allowance: Allowance) -> tuple[str, ...]:
    lasts = "once" if allowance.once else "for good"
    return allowance.id, _covers(allowance), lasts, allowance.project or "every project"


def _covers(allowance: Allowance) -> str:
    conditions = [
        allowance.part and f"exactly `{excerpt(allowance.note, 60)}`",
        allowance.local_dev and "local development databases and volumes",
        allowance.command and f"commands like `{allowance.command}`",
        allowance.rule and f"rule {allowance.rule}",
        allowance.path and f"under {allowance.path}",
    ]
    return ", ".join(condition for condition in conditions if isinstance(condition, str) and condition)


def allowances_data(found: Sequence[Allowance]) -> dict[str, Any]:
    return {"schema": 1, "allowances": [allowance._asdict() for allowance in found]}
