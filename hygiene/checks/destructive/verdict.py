"""Judging a whole line: what its commands would lose, less what is saved or allowed."""

from typing import NamedTuple

from hygiene.checks.destructive import allowances, families, rulebook, saving
from hygiene.checks.destructive.case import Case, Found, Hit
from hygiene.checks.destructive.quoting import chained, quoted
from hygiene.checks.stopping import stop_id
from hygiene.checks.workspace import Workspace
from hygiene.config.guard import GuardSettings, Rule
from hygiene.model import Call
from hygiene.shell import Command, Line, home_of, parse
from hygiene.text import excerpt


class Part(NamedTuple):
    """An offending part of a line."""

    rule: str
    text: str
    lost: str  # or why that is not known
    decided: bool
    reason: str
    safer: str
    save: str = ""
    instead: str = ""
    fingerprint: str = ""
    allowed_by: str = ""
    files: tuple[str, ...] = ()  # what `hygiene save` would save
    unsavable: bool = False  # a save was tried, and failed
    lasting: str = ""  # the command that would allow it for good, if it keeps being stopped


class GuardVerdict(NamedTuple):
    line: Line
    stops: list[Part]  # the decided ones first
    allowed: list[Part]


def judge(call: Call, settings: GuardSettings, workspace: Workspace) -> GuardVerdict:
    """Judge a line. If it passes, the workspace is told what it makes."""
    variables = workspace.variables() or {"HOME": home_of(call.cwd) or "/home/user"}
    line = parse(call.command, call.dialect, call.cwd, variables)
    if line.globs and "for " in line.text and call.dialect == "bash" and not workspace.blind:
        from hygiene.checks.destructive import loops

        line = parse(loops.spelled_out(Case(line, call.cwd, workspace)), call.dialect, call.cwd, variables)
    case = Case(line, call.cwd, workspace, dialect=call.dialect)
    found = list(families.hits(case, settings.rules))
    if settings.mode == "strict":
        found = _strictly(line, call.cwd, workspace, settings.rules, found)
    allowed, stopped = [], []
    for command, hit in found:
        unsaved = saving.less_saved(case, hit)
        if unsaved is None:
            continue
        allowance = allowances.covering(case, command, unsaved, settings.allowances)
        if allowance:
            allowed.append(_part(case, command, unsaved, settings)._replace(allowed_by=allowance.id))
        else:
            stopped.append((command, unsaved))
    stopped = saving.after_saving(case, stopped, everything=settings.mode == "save")
    stops = list(dict.fromkeys(_stop(case, command, hit, settings, stop_id(call)) for command, hit in stopped))
    stops.sort(key=lambda part: not part.decided)
    if _will_run(stops, settings, workspace):
        for path in case.created:
            workspace.note_made(path)
    return GuardVerdict(line=line, stops=stops, allowed=list(dict.fromkeys(allowed)))


def _will_run(stops: list[Part], settings: GuardSettings, workspace: Workspace) -> bool:
    """With no disk to ask, a doubt is not taken for a stop."""
    return settings.mode == "watch" or not any(part.decided or not workspace.blind for part in stops)


class _Unseeing(Workspace):
    """Knows no disk, but still knows what the session made."""

    def __init__(self, seeing: Workspace) -> None:
        super().__init__()
        self._seeing = seeing

    def made(self, path: str) -> bool:
        return self._seeing.made(path)


def _strictly(line: Line, cwd: str, workspace: Workspace, own: tuple[Rule, ...], usual: list[Found]) -> list[Found]:
    """The usual hits, and all that would depend on the disk. A repository may choose this mode, so it drops no stop."""
    found = [(command, hit._replace(save=(), files=())) for command, hit in usual if hit.decided]
    stopped = {command.index for command, _ in found}
    without_disk = Case(line, cwd, _Unseeing(workspace), strict=True)
    for command, hit in families.hits(without_disk, own):
        if command.index not in stopped:
            lost = hit.lost if hit.decided else 'not looked at, since the guard\'s mode is "strict"'
            found.append((command, Hit(hit.rule, lost, paths=hit.paths)))
    if workspace.blind:  # the usual doubts are only about what is gone, and the second pass has settled them
        return found
    stopped = {command.index for command, _ in found}
    return found + [(command, hit) for command, hit in usual if command.index not in stopped]


def _part(case: Case, command: Command, hit: Hit, settings: GuardSettings) -> Part:
    rule = rulebook.find(hit.rule, settings.rules)
    assert rule, hit.rule
    return Part(
        rule=rule.id,
        text=excerpt(command.show(command.text), 2000),
        lost=excerpt(command.show(hit.lost), 600) if hit.lost else rule.reason,
        decided=hit.decided,
        reason=rule.reason,
        safer=rule.safer,
        instead=hit.instead,
        fingerprint=allowances.fingerprint(case, command, hit),
    )


def _stop(case: Case, command: Command, hit: Hit, settings: GuardSettings, stop: str) -> Part:
    """A part with its ways forward."""
    from hygiene.checks.destructive import recurring

    part = _part(case, command, hit, settings)
    saves = [quoted([*case.workspace.program(), "save", stop], case.dialect)] if hit.files else hit.save
    return part._replace(
        save=chained(saves, case.dialect),
        files=hit.files,
        unsavable=hit.unsavable,
        lasting=recurring.allowance_for(case, command, hit, part.fingerprint, stop),
    )
