from typing import Annotated

import typer

from hygiene.cli.common import Format, FormatOption, show
from hygiene.report import replay as report
from hygiene.report import replay_json
from hygiene.report.document import Paragraph, as_json, as_text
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
        if output is Format.json:
            show(as_json({**replay_json.data(audit), "reconstruction": _PREFACE}))
            return
        then = f"hygiene replay {keep}/transcripts --repo {keep}/agent --explain" if keep else "hygiene replay"
        closing = f"Next, run `{then}`{'' if keep else ' in a repository of your own'}."
        show(as_text([Paragraph(_PREFACE), *report.blocks(audit), Paragraph(closing)]))
