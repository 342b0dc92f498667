"""Where a copy or a move does harm: over a different file, over one that was just moved, or to the system itself."""

import re
from collections.abc import Iterator, Sequence

from hygiene.checks.destructive import zones
from hygiene.checks.destructive.case import Case, Copy, Hit
from hygiene.checks.destructive.files import lose
from hygiene.checks.destructive.patterns import fits
from hygiene.checks.destructive.targets import Target, all_targets
from hygiene.shell import Command

_COUNTING = r"\+\+|\+=|\blet\b|(?<!\$)\(\("  # arithmetic that the parser does not follow


def clashes(case: Case, source: str, target: str, moved: bool, excluded: Sequence[str] = ()) -> list[str]:
    """The files at a target that would be replaced by different ones."""
    workspace, found, waiting = case.workspace, [], [""]
    while waiting:
        below = waiting.pop()
        if any(fits(f"/{below}", f"*/{pattern.removeprefix('./').strip('/')}") for pattern in excluded):
            continue
        kinds = workspace.kind(source + below), workspace.kind(target + below)
        if kinds == ("folder", "folder") and not moved and not zones.is_cache(below):
            waiting += [f"{below}/{name}" for name in workspace.children(source + below)]
        elif kinds[0] != "folder" and (kinds[1] in ("file", "link") or zones.is_disk(target)):
            text = workspace.text(target + below)
            same = 0 < len(text) < 60_000 and "\ufffd" not in text and text == workspace.text(source + below)
            if not same or case.is_new(source):
                found.append(target + below)
    return found


def collisions(case: Case, command: Command, made: list[Copy]) -> Iterator[Hit]:
    """Judge putting a file where the line has just moved another. That one is judged where it came from."""
    if case.workspace.blind or not _names_are_sure(case, command, made):
        return
    origins: dict[str, str] = {}  # of what has been moved to each path
    buried = []
    for step in (*case.copies, *made):
        origin = origins.pop(step.source, step.source) if step.moved else step.source
        earlier = origins.pop(step.target, origin)
        if step.command is command and earlier != origin and clashes(case, origin, earlier, moved=True):
            buried.append(earlier)
        if step.moved:
            origins[step.target] = origin
    with case.with_only([copy for copy in case.copies if not copy.moved]):
        yield from lose(case, command, [Target(path) for path in buried], recursive=False, overwrite=True)


def _names_are_sure(case: Case, command: Command, made: list[Copy]) -> bool:
    """Not if a counter may make them differ, nor if `mv` will refuse many files for want of a folder."""
    if "$" in command.text:
        return not re.search(_COUNTING, case.line.text)
    return len(made) == 1 or all(new.source.rpartition("/")[2] == new.target.rpartition("/")[2] for new in made)


def moves_the_system(case: Case, command: Command, words: list[str]) -> Iterator[Hit]:
    """Nothing is deleted, but a system whose folders have moved cannot run the command that moves them back."""
    for source in all_targets(case, command, words):
        path = source.path.removesuffix("/.").removesuffix("/*") or "/"
        if source.path.removesuffix("/.") == case.home and not source.picks:
            yield Hit("files.home", case.name(path), paths=(path,))
        if source.picks or not (path == "/" or (zones.is_top(path) and zones.is_system(path))):
            continue
        if source.empty:
            yield Hit("files.empty-variable", f"if {source.empty} is empty or unset, {source.path}")
        else:
            yield Hit("files.system", source.path, paths=(path,))
