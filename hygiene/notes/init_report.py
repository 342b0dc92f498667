"""What `hygiene init` found and wrote."""

from typing import Any

from hygiene import sizes
from hygiene.model import Note, Unknown
from hygiene.notes.init import Started
from hygiene.render.document import Block, Bullets, Paragraph, Table, Verbatim, as_text
from hygiene.text import excerpt, plural

_ORDERS_SHOWN = 5


def text(result: Started) -> str:
    blocks: list[Block] = [Paragraph("No note was found by its name.")]
    if result.notes:
        notes = [(note.path, note.rule.kind, _size(note), _share(result, note.path)) for note in result.notes]
        blocks = [Table(("Note", "kind", "size", "read first in"), notes)]
    if result.suggestions:
        rows = [(path, _share(result, path)) for path, _ in result.suggestions]
        blocks += [
            Table(("Perhaps a note", "read first in"), rows),
            Paragraph(f"To check one of these too, give it a [[notes]] entry in {result.file}."),
        ]
    if result.orders:
        blocks += _orders(result)
    if result.existed:
        blocks.append(Paragraph(f"{result.file} holds settings already, and was left alone."))
    elif result.written:
        steps = "`hygiene check`, then `hygiene install`" if result.notes else "`hygiene install`"
        blocks.append(Paragraph(f"Wrote {result.file}. Next: {steps}."))
    else:
        blocks += [Paragraph(f"Would write {result.file}:"), Verbatim(result.content.rstrip())]
    return as_text(blocks)


def _orders(result: Started) -> list[Block]:
    quotes = [f"{draft.file}:{draft.line}: {excerpt(draft.quote, 80)}" for draft in result.orders[:_ORDERS_SHOWN]]
    return [
        Paragraph(f"{plural(len(result.orders), 'standing order')} could be counted, and then enforced:"),
        Bullets(quotes),
        Paragraph(f"`hygiene rules --suggest` prints them as rules for {result.file}, each with its count so far."),
    ]


def data(result: Started) -> dict[str, Any]:
    return {
        "schema": 1,
        "file": result.file,
        "written": result.written,
        "notes": [
            {"path": note.path, "kind": note.rule.kind, "sessions": result.read_first.get(note.path, 0)}
            for note in result.notes
        ],
        "suggestions": [suggestion._asdict() for suggestion in result.suggestions],
        "sessions": result.sessions,
        "orders": [{"id": draft.rule.id, "file": draft.file, "line": draft.line} for draft in result.orders],
    }


def _share(result: Started, path: str) -> str:
    count = result.read_first.get(path)
    return f"{count:,} of {plural(result.sessions, 'session')}" if count else "-"


def _size(note: Note) -> str:
    return note.size.reason if isinstance(note.size, Unknown) else sizes.describe(note.size, note.rule.limits)
