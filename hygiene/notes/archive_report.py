"""What `hygiene archive` moved."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from hygiene import sizes
from hygiene.notes import inline_entries
from hygiene.notes.archive import Archived
from hygiene.notes.archive_order import Entry
from hygiene.render.document import Block, Paragraph, Table, as_text
from hygiene.text import excerpt, plural

_NO_SIGN = "only for room"
_MOST_APART = 8  # entries without a heading that are listed one by one


def text(result: Archived) -> str:
    size = sizes.describe(result.after, result.limits)
    remarks = [Paragraph(remark) for remark in result.remarks]
    if result.obstacle:
        return as_text([Paragraph(f"{result.note} has {size}, and nothing was moved. {result.obstacle}")])
    if not result.moved:
        return as_text([Paragraph(f"{result.note} has {size}. There is nothing to move."), *remarks])
    moved, has = ("Would move", "would have") if result.dry_run else ("Moved", "now has")
    blocks: list[Block] = [
        Paragraph(f"{moved} {plural(len(result.moved), 'section')} from {result.note} to {result.archive}:"),
        Table(("Section", "lines", "why", "age"), [_row(group) for group in _grouped(result.moved)]),
        Paragraph(f"{result.note} {has} {size}."),
    ]
    if not result.dry_run:
        blocks.append(Paragraph("If git tracks the note, add and commit both files."))
    return as_text([*blocks, *remarks])


def _grouped(moved: Sequence[Entry]) -> list[list[Entry]]:
    """A log's old rows, bullets or paragraphs share a line when they are many. A guess always has its own."""
    by_reason: dict[str, list[Entry]] = defaultdict(list)
    groups = []
    for entry in moved:
        is_plain_entry = entry.section.level == inline_entries.LEVEL and not entry.is_guess
        group = by_reason[entry.evidence.why] if is_plain_entry else []
        if not group:
            groups.append(group)
        group.append(entry)
    lines = []
    for group in groups:
        lines += [group] if len(group) > _MOST_APART else [[entry] for entry in group]
    return lines


def _row(group: Sequence[Entry]) -> tuple[str, int, str, str]:
    oldest, newest = group[0], group[-1]
    title, age = excerpt(oldest.section.title, 60), _age(oldest)
    if len(group) > 1:
        title = f"{len(group):,} entries, up to {excerpt(newest.section.title, 36)}"
        age = " to ".join(dict.fromkeys([age, _age(newest)]))
    lines = sum(entry.section.end - entry.section.start for entry in group)
    return title, lines, oldest.evidence.why or _NO_SIGN, age


def _age(entry: Entry) -> str:
    if entry.date is None:
        return "-"
    day = f"{entry.date:%Y-%m-%d}"
    return f"{day} by git blame" if entry.basis == "blame" else day


def data(result: Archived) -> dict[str, Any]:
    return {
        "schema": 1,
        "note": result.note,
        "archive": result.archive,
        "dry_run": result.dry_run,
        "limits": result.limits._asdict(),
        "before": result.before._asdict(),
        "after": result.after._asdict(),
        "moved": [
            {
                "title": section.title,
                "line": section.start + 1,
                "lines": section.end - section.start,
                "date": f"{date:%Y-%m-%d}" if date else None,
                "chosen_by": basis,
                "why": evidence.why or _NO_SIGN,
                "past": evidence.kind == "past",
            }
            for section, basis, date, evidence in result.moved
        ],
        "obstacle": result.obstacle or None,
        "remarks": result.remarks,
    }
