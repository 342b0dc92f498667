import sys
from enum import StrEnum
from typing import Annotated

import typer

from hygiene.cli.common import show
from hygiene.model import Size
from hygiene.report import progress, replay_explain, replay_json
from hygiene.report import replay as report
from hygiene.report.document import as_json, as_markdown, as_text
from hygiene.tasks import replay as task
from hygiene.text import plain

app = typer.Typer()


class ReplayFormat(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"


@app.command()
def replay(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Files, folders, globs, or - for stdin. Default: this repository's."),
    ] = None,
    every_project: Annotated[bool, typer.Option("--all", help="Take every project's transcripts.")] = False,
    repo: Annotated[str | None, typer.Option(metavar="DIR", help="The clone to replay against.")] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="A UTC date, an ISO time, or an age: 30d.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="As --since. A date includes its day.")] = None,
    max_lines: Annotated[int | None, typer.Option(min=1, metavar="N", help="What if this were the limit?")] = None,
    max_bytes: Annotated[int | None, typer.Option(min=1, metavar="N", help="What if this were the limit?")] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Give the evidence for each commit call, or for the call ids that follow.")
    ] = False,
    output: Annotated[ReplayFormat, typer.Option("--format", help="How to print the result.")] = ReplayFormat.text,
) -> None:
    """Count the warnings that were due in recorded sessions, and how many would have fired."""
    options = task.Options(paths or (), every_project, repo, since, until, Size(max_lines, max_bytes), explain)
    with progress.bar("Reading") as advance, task.replay(options, advance) as audit:
        if output is ReplayFormat.json:
            data = replay_json.data(audit, explain)
            sys.stderr.writelines(f"hygiene: {plain(notice)}\n" for notice in data["notices"])
            show(as_json(data))
            return
        blocks = [] if audit.request.asked else report.blocks(audit)
        blocks += replay_explain.blocks(audit) if explain else ()
        show((as_markdown if output is ReplayFormat.markdown else as_text)(blocks))
