from typing import Annotated

import typer

from hygiene.cli.common import Format, FormatOption, show
from hygiene.report import delivery as delivery_report
from hygiene.report import replay as report
from hygiene.report import replay_json
from hygiene.report.document import Paragraph, as_json, as_text
from hygiene.tasks import delivery
from hygiene.tasks import demo as task
from hygiene.tasks.replay import replay

app = typer.Typer()

_PREFACE = (
    "This is a reconstruction. A field report told of a size warning that fired twice in 96 commits. The repository "
    "and the transcripts were just made from its figures, and the ordinary engine replays them."
)


@app.command()
def demo(
    keep: Annotated[
        str | None, typer.Option(metavar="DIR", help="Leave the repository and transcripts in this new folder.")
    ] = None,
    output: FormatOption = Format.text,
) -> None:
    """Rebuild the story of a warning that fired twice in 96 commits, and replay it."""
    with task.built(keep) as made, replay(made.silent_weeks) as audit:
        with replay(made.earlier) as earlier:
            found = delivery.count(earlier, delivery.sources([task.WARNING_PATTERN], None))
        # That hook's rule is the `summary` detector, and ours was not installed.
        fired = sum(len(note.tally.fired["summary"]) for note in earlier.notes)
        found = found._replace(funnels=[found.funnels[-1]._replace(fired=fired)])
        if output is Format.json:
            more = {"reconstruction": _PREFACE, "earlier": {"delivery": delivery_report.data(found)}}
            show(as_json(replay_json.data(audit) | more))
            return
        before = delivery_report.blocks(found, "In the weeks before: due → fired → delivered → heeded")
        then = f"hygiene replay {keep}/transcripts --repo {keep}/agent --explain" if keep else "hygiene replay"
        closing = f"Next, run `{then}`{'' if keep else ' in a repository of your own'}."
        show(as_text([Paragraph(_PREFACE), *report.blocks(audit), *before, Paragraph(closing)]))
