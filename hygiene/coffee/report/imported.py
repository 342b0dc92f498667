"""`hygiene coffee import` in words."""

from collections.abc import Iterator

from hygiene.coffee.advice import debt
from hygiene.coffee.importing import Imported
from hygiene.coffee.report.text import KINDS, damaged_lines
from hygiene.render.document import Block, Bullets, Paragraph
from hygiene.store.redact import without_home
from hygiene.text import plural


def blocks(done: Imported) -> Iterator[Block]:
    added = done.added
    kinds = [plural(added[kind], name) for kind, (name, _) in KINDS.items() if added[kind]]
    by_kind = f": {', '.join(kinds)}" if kinds else ""
    known = f" Passed over: {plural(added['known'], 'repeat')} of beans already counted." if added["known"] else ""
    yield Paragraph(
        f"Added {plural(done.beans, 'bean')}{by_kind}. Read"
        f" {plural(done.files, 'transcript')}, with {plural(added['prompts'], 'new prompt')} and"
        f" {plural(added['calls'], 'new tool call')}.{known}"
    )
    if added["no_code"]:
        yield Paragraph(f"Counted apart: {plural(added['no_code'], 'shell failure')} with no exit code.")
    trouble = [f"{without_home(file)}: {problem}." for file, problem in done.skipped.items()]
    trouble += [f"{without_home(file)}: {damaged_lines(lines)}." for file, lines in done.damaged.items()]
    if trouble:
        yield Paragraph("Skipped:")
        yield Bullets(trouble if len(trouble) <= 6 else [*trouble[:5], f"`--format json` has {len(trouble) - 5} more."])
    yield from map(Paragraph, done.notices)
    yield Paragraph(f"Coffee debt: {debt(done.total, done.forgiven)}. Run `hygiene coffee` to see where it comes from.")
